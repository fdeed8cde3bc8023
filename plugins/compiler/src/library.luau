--!nocheck
-- Parts of Luau's library, for compiling along with their callers. `table_find` stands in for `table.find`.
-- None of this ever runs on the machine: an error here makes the call bail out, so that the real function answers.
-- `table.item`, `table.haskeys` and `table.pop` exist only here.

-- An item that is surely not nil. Writing one that might be would count as removing it.
function table_item(items: any, index: number): any
	local item = items[index]
	if item == nil then
		error("there is a gap")
	end
	return item
end

function table_haskeys(entries: any): boolean
	for _ in pairs(entries) do
		return true
	end
	return false
end

function table_find(items: any, wanted: any, from: number?): number?
	local place = from or 1
	assert(type(items) == "table" and wanted ~= nil and from ~= false and place >= 1 and place % 1 == 0)
	assert(place <= rawlen(items) + 1)
	for index, item in ipairs(items) do
		if index >= place and item == wanted then
			return index
		end
	end
	return nil
end

-- With two arguments, the translator appends by itself.
function table_insert(items: any, place: number, item: any)
	assert(type(items) == "table" and place >= 1 and place <= #items + 1 and place % 1 == 0)
	for index = #items, place, -1 do
		items[index + 1] = table.item(items, index)
	end
	items[place] = item
end

function table_remove(items: any, from: number?): ...any
	local last = #items
	local place = if from == nil then last else from
	assert(not table.isfrozen(items) and place % 1 == 0 and math.abs(place) < 2 ^ 31)
	if place < 1 or place > last then
		return
	end
	local removed = table.item(items, place)
	for index = place, last - 1 do
		items[index] = table.item(items, index + 1)
	end
	table.pop(items)
	return removed
end

function table_move(items: any, first: number, last: number, place: number, other: any): any
	local into = if other == nil then items else other
	assert(type(items) == "table" and not table.isfrozen(into) and first % 1 == 0 and last % 1 == 0)
	assert(first >= 1 and last >= 0 and last <= rawlen(items) and first <= last + 1)
	assert(place % 1 == 0 and place >= 1 and place <= #into + 1)
	local is_backwards = place > first and place <= last and other == nil
	assert(other == nil or place <= first or place > last or into ~= items)
	for offset = 0, last - first do
		local step = if is_backwards then last - first - offset else offset
		into[place + step] = table.item(items, first + step)
	end
	return into
end

-- The same comparisons and swaps as Luau's quicksort, so that equal items end in the same order.
function table_sort(items: any, given: any)
	assert(not table.isfrozen(items) and (given == nil or type(given) == "function"))
	local function precedes(a: number, b: number): boolean
		return if given then given(items[a], items[b]) else items[a] < items[b]
	end
	local function swap(a: number, b: number)
		items[a], items[b] = table.item(items, b), table.item(items, a)
	end
	local count = #items
	-- The ranges that wait, each as its ends and how much deeper it may be split.
	local waiting = { 1, count, count }
	while #waiting > 0 do
		local top = #waiting
		local low, high, depth = waiting[top - 2], waiting[top - 1], waiting[top]
		for _ = 1, 3 do
			table.pop(waiting)
		end
		while low < high do
			assert(depth > 0)
			local middle = (low + high) // 2
			if precedes(high, low) then
				swap(high, low)
			end
			if high - low > 1 then
				local other = if precedes(middle, low) then low elseif precedes(high, middle) then high else middle
				swap(middle, other)
			end
			if high - low <= 2 then
				break
			end
			local pivot, up, down = high - 1, low, high - 1
			swap(middle, pivot)
			repeat
				repeat
					up += 1
					assert(up <= high)
				until not precedes(up, pivot)
				repeat
					down -= 1
					assert(down >= low)
				until not precedes(pivot, down)
				swap(up, if down < up then pivot else down)
			until down < up
			depth = depth // 2 + depth // 4
			-- The smaller part is sorted first.
			local is_left_first = up - low < high - up
			table.insert(waiting, if is_left_first then up + 1 else low)
			table.insert(waiting, if is_left_first then high else up - 1)
			table.insert(waiting, depth)
			low, high = if is_left_first then low else up + 1, if is_left_first then up - 1 else high
		end
	end
	assert(#items == count)
end

function math_sign(x: number): number
	return if x > 0 then 1 elseif x < 0 then -1 else 0
end

function math_clamp(x: number, least: number, most: number): number
	assert(least <= most)
	return math.min(math.max(x, least), most)
end

function math_modf(x: number): (number, number)
	assert(math.abs(x) < (1 / 0))
	return if x < 0 then math.ceil(x) else math.floor(x), math.fmod(x, 1)
end

function math_lerp(a: number, b: number, share: number): number
	local between = a + (b - a) * share
	return if math.max(share) == 1 then math.max(b) else between
end

function math_map(x: number, from: number, to: number, least: number, most: number): number
	return least + (x - from) * (most - least) / (to - from)
end

function math_isnan(x: number): boolean
	return not (math.abs(x) <= (1 / 0))
end

function math_isinf(x: number): boolean
	return math.abs(x) == (1 / 0)
end

function math_isfinite(x: number): boolean
	return math.abs(x) < (1 / 0)
end

function bit32_btest(...: number): boolean
	return bit32.band(...) ~= 0
end

function bit32_bnot(x: number): number
	return bit32.bxor(x, 0xffffffff)
end

function bit32_extract(x: number, first: number, given: number?): number
	local width = if given == nil then 1 else given
	assert(width >= 1 and first + width <= 32)
	return bit32.band(bit32.rshift(x, first), bit32.lshift(1, width) - 1)
end

function bit32_replace(x: number, field: number, first: number, given: number?): number
	local mask = bit32.lshift(bit32.extract(-1, first, given), first)
	return bit32.bor(bit32.band(x, bit32.bnot(mask)), bit32.band(bit32.lshift(field, first), mask))
end
