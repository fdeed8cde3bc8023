--!strict
-- Each link loses messages in bursts, and delays the others by a list of times in turn.
local faultgap = require("../../plugins/luau/faultgap")

local DELAYS = { 0.5, 1, 0.25, 2 }

return faultgap.fault({
	api = 1,
	strike = function(world: faultgap.World)
		local is_bad: { [number]: boolean }, turn = {}, 0
		world:intercept(function(from: number, to: number): any
			local link = from * world:nodes() + to
			if math.random() < (if is_bad[link] then 0.3 else 0.02) then
				is_bad[link] = not is_bad[link]
			end
			turn = turn % #DELAYS + 1
			return if is_bad[link] then "drop" else DELAYS[turn]
		end)
	end,
})
