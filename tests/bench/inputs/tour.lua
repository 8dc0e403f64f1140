-- A little of everything, short enough to trace every access.
local Account = {}
Account.__index = Account
Account.__add = function(a, b) return a.balance + b.balance end
Account.__lt = function(a, b) return a.balance < b.balance end
Account.__concat = function(a, b) return a.name .. b.name end
function Account.new(name, balance) return setmetatable({name = name, balance = balance}, Account) end

local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
local function counter() local n = 0; return function(...) n = n + select("#", ...); return n end end

local accounts, weak, count = {}, setmetatable({}, {__mode = "k"}), counter()
for i = 1, 150 do
  accounts[i] = Account.new("n" .. i, i * 7919 % 1009 / 4)
  weak[{}] = count(i, i)
  setmetatable({}, {__gc = function() count() end})
end
table.sort(accounts)
table.insert(accounts, 3, table.remove(accounts))

local words = {}
for word in string.gmatch(("the quick brown fox "):rep(40), "%a+") do
  words[word] = (words[word] or 0) + #word:upper():gsub("[AEIOU]", "%0%0")
end
for key, value in pairs(words) do count(key, string.format("%5d %q", value, key)) end

local squares = coroutine.wrap(function() for i = 1, 50 do coroutine.yield(i * i // 3 | 1) end end)
for _ = 1, 50 do
  local _ <close> = setmetatable({}, {__close = count})
  count(squares(), pcall(error, {}), math.sin(count()), utf8.char(955))
end

local chunk = load("local t = {1, 2, x = 3}; while t.x > 0 do t.x = t.x - 1 end goto e ::e:: return #t")
collectgarbage()
collectgarbage("generational")
for i = 1, 300 do accounts[i % 150 + 1].note = {i} end
print(fib(14), accounts[1] + accounts[2], accounts[1] .. accounts[2], load(string.dump(chunk))(),
      string.unpack("<i4", string.pack("<i4", 7)), #debug.traceback() > 0, table.concat({1, 2}, ","))
