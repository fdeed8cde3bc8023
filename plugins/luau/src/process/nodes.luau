--!strict
-- The tables of a process's nodes and messages. A node's constants lie behind its table, so that assigning one can be refused.
local on_message: (node: any, port: number, kind: string, message: any) -> () = ...
local nodes = {}

local function add_field(node: any, key: any, value: any)
	if rawget(getmetatable(node).__index, key) ~= nil then
		error(`\`{key}\` is a constant of the node, and cannot be changed: give this field another name`)
	end
	rawset(node, key, value)
end

-- `shared` has the constants that all nodes have in common, and the methods behind those.
function nodes.make(fields: any, shared: any, index: number, id: number, degree: number, left: any, right: any): any
	local constants = table.clone(shared)
	constants.index, constants.id, constants.degree = index, id, degree
	if left then
		constants.left, constants.right = left, right
	end
	return setmetatable(table.clone(fields), { __index = constants, __newindex = add_field })
end

-- Gives `on_message` a table of its own for each message, so that it may keep one.
function nodes.deliver(node: any, port: number, kind: string, fields: any, guard: any)
	on_message(node, port, kind, setmetatable(table.clone(fields), guard))
end

return nodes
