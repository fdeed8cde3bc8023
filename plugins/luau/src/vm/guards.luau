--!strict
-- The metamethods of the tables that the host shows to a script, whose metatables, or guards, hold what they need.
-- And the loops over these and all other tables.
local globals: any, keys_in_order: (any) -> { any }?, check_name: string = ...
local raw_pairs, raw_ipairs, raw_next, raw_clone = globals.pairs, globals.ipairs, globals.next, globals.table.clone
local rawget = rawget

local function missing(entries: any, key: any): any
	local value, complaint = getmetatable(entries).explain(key)
	return if complaint then error(complaint) else value
end

local function length(entries: any): number
	return getmetatable(entries).length
end

local function members(set: any): () -> (any, boolean)
	local in_order, place = getmetatable(set).members, 0
	return function(): (any, boolean)
		place += 1
		return in_order[place], true
	end
end

local function guard_of(entries: any): any
	local guard = getmetatable(entries)
	return if type(guard) == "table" and rawget(guard, "__index") == missing then guard else nil
end

local function visit(entries: any, keys: { any }): () -> (any, any)
	local place = 0
	return function(): (any, any)
		repeat
			place += 1
		until keys[place] == nil or rawget(entries, keys[place]) ~= nil
		return keys[place], if keys[place] == nil then nil else rawget(entries, keys[place])
	end
end

function globals.pairs(entries: any): ...any
	local keys, guard = keys_in_order(entries), guard_of(entries)
	if guard and guard.members then
		return members(entries)
	elseif keys then
		return visit(entries, keys)
	end
	return raw_pairs(entries)
end

-- It would stop at the first neighbour that is not there, and at the first number that is not in a set.
function globals.ipairs(entries: any): ...any
	local guard = guard_of(entries)
	if guard and guard.members then
		error("a set has no places: write `for member in set`")
	elseif guard and guard.length then
		return raw_pairs(entries)
	end
	return raw_ipairs(entries)
end

-- Which field comes first must not depend on an address, or on whether one is withheld.
local function next_entry(entries: any, after: any): ...any
	local key, value = raw_next(entries, after)
	if type(key) == "table" or type(key) == "function" or (type(after) ~= "number" and guard_of(entries)) then
		keys_in_order(entries)
	end
	return key, value
end
globals.next = next_entry

-- Every `for ... in` passes its operands through this.
globals[check_name] = function(first: any, ...: any): ...any
	if type(first) == "table" then
		local keys = keys_in_order(first)
		local metatable = keys and getmetatable(first)
		if keys and not (type(metatable) == "table" and (rawget(metatable, "__iter") or rawget(metatable, "__call"))) then
			return visit(first, keys)
		end
	elseif first == next_entry and type((...)) == "table" and select(2, ...) == nil then
		return globals.pairs((...))
	end
	return first, ...
end

function globals.table.clone(entries: any): any
	local copy = raw_clone(entries)
	if guard_of(copy) then
		-- A copy reads every field, so it must fail as a loop does if one is withheld.
		keys_in_order(copy)
		setmetatable(copy, nil)
	end
	return copy
end

-- A field that is withheld must not pass for nil.
function globals.rawget(entries: any, key: any): any
	local value = rawget(entries, key)
	if value == nil and (key == "id" or key == "index") and guard_of(entries) then
		keys_in_order(entries)
	end
	return value
end

return missing, length, members
