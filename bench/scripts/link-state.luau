--!strict
-- Each node floods news of itself, keeps the latest message from every other, and forgets those that fall silent.
local faultgap = require("../../plugins/luau/faultgap")
local lists = require("./lib/lists")

local handlers: { [string]: (faultgap.Actor, number, faultgap.Message) -> () } = {}

function handlers.news(node: faultgap.Actor, from: number, message: faultgap.Message)
	local known = node.latest[message.origin]
	if message.origin == node.id or (known and known.serial >= message.serial) then
		return
	end
	node.latest[message.origin], node.heard_at[message.origin] = message, node:read_clock()
	for port = 1, node.degree do
		if port ~= from then
			node:send(port, "news", message)
		end
	end
	node:send(from, "thanks")
end

function handlers.thanks(node: faultgap.Actor)
	node.counts.thanks += 1
end

return faultgap.process({
	api = 1,
	silent = false,
	variables = { { name = "serial", domain = "open" } },
	messages = { news = { { name = "origin", domain = "id" }, { name = "serial", domain = "open" } }, thanks = {} },
	timers = { "tell" },
	init = function(node: faultgap.Actor)
		node.latest, node.heard_at, node.counts = {}, {}, { thanks = 0 }
	end,
	start = function(node: faultgap.Actor)
		node:set_timer("tell", math.random(100))
	end,
	on_timer = function(node: faultgap.Actor)
		for origin, time in pairs(node.heard_at) do
			if node:read_clock() - time > 250 then
				node.latest[origin], node.heard_at[origin] = nil, nil
			end
		end
		node.serial += 1
		node:broadcast("news", { origin = node.id, serial = node.serial })
		node:set_timer("tell", 100)
	end,
	on_message = function(node: faultgap.Actor, port: number, kind: string, message: faultgap.Message)
		handlers[kind](node, port, message)
	end,
	columns = {
		known = function(nodes: { faultgap.Actor }): number
			return lists.count(nodes[1].latest)
		end,
	},
})
