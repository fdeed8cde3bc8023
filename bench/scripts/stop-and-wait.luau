--!strict
-- Sends a stream of numbers reliably over each link, with a class for the queue of those that wait.
local faultgap = require("../../plugins/luau/faultgap")

local Queue = {}
Queue.__index = Queue

function Queue.new(): any
	return setmetatable({ first = 1, last = 0, items = {} }, Queue)
end

function Queue.push(self: any, item: number)
	self.last += 1
	self.items[self.last] = item
end

function Queue.pop(self: any)
	self.items[self.first] = nil
	self.first += 1
end

function Queue.peek(self: any): number?
	return self.items[self.first]
end

local function offer(node: faultgap.Actor, port: number)
	local number = node.queues[port]:peek()
	if number then
		node:send(port, "data", { number = number })
	end
end

return faultgap.process({
	api = 1,
	silent = false,
	variables = { { name = "made", domain = "open" } },
	messages = { data = { { name = "number", domain = "open" } }, ack = { { name = "number", domain = "open" } } },
	timers = { "tick" },
	init = function(node: faultgap.Actor)
		node.queues = {}
		for port = 1, node.degree do
			node.queues[port] = Queue.new()
		end
	end,
	start = function(node: faultgap.Actor)
		node:set_timer("tick", math.random() * 20)
	end,
	on_timer = function(node: faultgap.Actor)
		node.made += 1
		for port, queue in ipairs(node.queues) do
			queue:push(node.made)
			offer(node, port)
		end
		node:set_timer("tick", 20)
	end,
	on_message = function(node: faultgap.Actor, port: number, kind: string, message: faultgap.Message)
		if kind == "data" then
			node:send(port, "ack", message)
		elseif node.queues[port]:peek() == message.number then
			node.queues[port]:pop()
			offer(node, port)
		end
	end,
})
