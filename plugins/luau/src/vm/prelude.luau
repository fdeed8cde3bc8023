--!strict
-- Runs before every script. It replaces the parts of the library whose results could differ from run to run.
local globals: any, host: { [string]: any }, write_line: (string) -> () = ...
local spend: (entries: number) -> (), script: string, running_module: () -> number = select(4, ...)
local raw_tostring, raw_format = tostring, globals.string.format

-- Writing a line is as much work as going through this many entries.
local PRINTING = 2000

local function has_address(value: any): boolean
	return type(value) == "table" or type(value) == "function"
end

local function show(value: any): string
	local text = raw_tostring(value)
	return if has_address(value) then (string.gsub(text, ": 0x%x+$", "")) else text
end

local function shown(...: any): ...any
	local values = table.pack(...)
	for place = 1, values.n do
		if has_address(values[place]) then
			values[place] = show(values[place])
		end
	end
	return table.unpack(values, 1, values.n)
end

globals.tostring = show

function globals.string.format(pattern: string, ...: any): string
	return raw_format(pattern, shown(...))
end

function globals.print(...: any)
	local values = table.pack(...)
	for place = 1, values.n do
		values[place] = show(values[place])
	end
	spend(PRINTING)
	write_line(table.concat(values, "\t", 1, values.n))
end

globals.table.foreach = nil
globals.math.random = host["math.random"]

function globals.math.randomseed()
	error("`math.randomseed` is not available: draws follow from the scenario's `seed`")
end

local function declaring(kind: string): (any) -> any
	return function(declaration: any): any
		return { kind = kind, declaration = declaration, module = running_module() }
	end
end

local faultgap = table.freeze({
	protocol = declaring("protocol"),
	process = declaring("process"),
	fault = declaring("fault"),
	privilege = host["faultgap.privilege"],
	step_bit = host["faultgap.step_bit"],
})

local loading: { string }, loaded: { [string]: any } = { script }, {}

function globals.require(name: any): any
	if type(name) == "string" and table.find({ "faultgap", "faultgap.luau" }, string.match(name, "[^/@]*$") or "") then
		return faultgap
	end
	local module = host.require(name)
	local path: string = module.path
	if loaded[path] == nil then
		local is_cycle = table.find(loading, path) ~= nil
		table.insert(loading, path)
		if is_cycle then
			error(`files require each other in a cycle: {table.concat(loading, " -> ")}`)
		end
		loaded[path] = module.run()
		table.remove(loading)
		if loaded[path] == nil then
			error(`{path} returns nothing: end it with \`return\` and what it offers`)
		end
	end
	return loaded[path]
end

setmetatable(globals, {
	__index = function(_: any, name: string)
		error(`there is no \`{name}\` here: it is misspelt, or not available to scripts`)
	end,
})
