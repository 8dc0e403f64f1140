#!/bin/dash
# runs: luajit
# Each new trace makes LuaJIT change its code's protection twice and flush the instruction cache.
set -eu
luajit - <<'LUA'
assert(jit.status())
local loops = {}
for n = 1, 150 do
    loops[n] = load("local s = 0 for i = 1, 2000 do s = s + i * " .. n .. " end return s")
    for m = 1, n do assert(loops[m]() == 2001000 * m) end
end
assert(require("jit.util").traceinfo(100))
local ffi = require("ffi")
ffi.cdef "int abs(int);"
assert(ffi.C.abs(-3) == 3 and not pcall(error))
os.exit(0) -- without unmapping the traces, which would count as throwing them away
LUA
