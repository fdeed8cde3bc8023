--!strict
local lists = {}

function lists.filter<T>(items: { [number]: T }, test: (T) -> boolean): { T }
	local kept = {}
	for _, item in items do
		if test(item) then
			table.insert(kept, item)
		end
	end
	return kept
end

function lists.any<T>(items: { T }, test: (T) -> boolean): boolean
	for _, item in ipairs(items) do
		if test(item) then
			return true
		end
	end
	return false
end

function lists.count<K, V>(entries: { [K]: V }): number
	local count = 0
	for _ in pairs(entries) do
		count += 1
	end
	return count
end

return lists
