# Julia's Base.
include(joinpath(@__DIR__, "FlipfoldAdapter.jl"))
using .FlipfoldAdapter

const MAPS = Dict("identity" => identity, "abs" => abs, "square" => abs2)

function flip(call)
    if call.range !== nothing
        whole = call.form == "inplace" ? reverse! : reverse
        return whole(call.source, first(call.range), last(call.range))
    end
    call.form == "inplace" && return reverse!(call.source; call.dims)
    source, dims = call.source, call.dims
    valid = dims === (:) || (allunique(dims) && all(in(1:ndims(source)), dims))
    call.form == "into" && valid || return reverse(source; dims)
    # `reverse` takes no destination. This is ten times as fast as copying a reversed view.
    reverse!(copyto!(call.destination, source); dims)
end

start(call) = call.init === nothing ? (;) : (; init=convert(eltype(call.destination), call.init))
function fold(f, f!)
    function (call)
        into = call.form == "into" && call.dims !== (:) && all(>(0), call.dims) && call.init === nothing && !isempty(call.source)
        map = MAPS[call.map]
        into ? f!(map, call.destination, call.source) : f(map, call.source; call.dims, start(call)...)
    end
end
test(f) = call -> f(!iszero, call.source; call.dims)
bits(op) = call -> reduce(op, call.source; call.dims, start(call)...)

# Julia gives an index into the whole array, and flipfold one into the reduced dims, from 0.
function position(f)
    function (call)
        found = f(call.source; call.dims)
        call.dims === (:) && return LinearIndices(call.source)[found] - 1
        reduced = [d for d in 1:ndims(call.source) if d in call.dims]
        within = LinearIndices(size(call.source)[reduced])
        map(index -> within[Tuple(CartesianIndex(index))[reduced]...] - 1, found)
    end
end

function both(call)
    pairs = extrema(call.source; call.dims)
    pairs isa Tuple ? pairs : collect(Iterators.flatten(pairs))
end

dense = "layouts=offset out_layouts=offset ranks=1:8 checks=dims,empty threads=1:1024"
reducing = "$dense forms=into,alloc results=default differences=duplicates-ignored,high-dims-ignored"
integers = "i8,i16,i32,i64,u8,u16,u32,u64"
floats = "f16,f32,f64"

serve(;
    name="julia",
    version=string(VERSION),
    supports=[
        "ops=reverse types=$integers,$floats,c64,c128 $dense forms=into,inplace,alloc options=empty",
        "ops=reverse types=$integers,$floats,c64,c128 $(replace(dense, "1:8" => "1")) forms=into,inplace,alloc options=range,empty",
        "ops=sum,prod types=$integers,f32,f64,f16,c64,c128 $reducing,positive-zero-sum-along-dims options=init,keepdims,empty",
        "ops=sum,min,max types=f32,f64 $reducing,positive-zero-sum-along-dims options=map,keepdims maps=abs,square",
        "ops=min,max types=$integers,$floats $reducing options=init,keepdims,empty",
        "ops=minmax,argmin,argmax,any,all,count types=$integers,$floats $reducing options=keepdims,empty",
        "ops=bit_and,bit_or types=$integers $reducing options=init,keepdims",
        "ops=bit_xor types=$integers $reducing dims=omitted options=init,keepdims",
    ],
    functions=Dict(
        "reverse" => flip, "sum" => fold(sum, sum!), "prod" => fold(prod, prod!), "min" => fold(minimum, minimum!),
        "max" => fold(maximum, maximum!), "minmax" => both, "argmin" => position(argmin),
        "argmax" => position(argmax), "any" => test(any), "all" => test(all), "count" => test(count),
        "bit_and" => bits(&), "bit_or" => bits(|), "bit_xor" => bits(xor),
    ),
)
