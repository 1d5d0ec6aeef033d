# The Julia adapter of docs/adapters.md.
include(joinpath(ENV["FLIPFOLD_ADAPTERS"], "FlipfoldAdapter.jl"))

FlipfoldAdapter.serve(;
    name="mine",
    array=Array,  # or CuArray, ROCArray, ..., with its `synchronize` and a `device`
    supports=["ops=reverse,max types=i32,f32 ranks=1:4 forms=into layouts=offset out_layouts=offset options=none checks=none"],
    functions=Dict(
        "reverse" => call -> reverse(call.source; call.dims),
        "max" => call -> maximum(call.source; call.dims),
    ),
)
