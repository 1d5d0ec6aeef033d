"""
Makes a Julia package a target of `flipfold conform`. docs/adapters.md is the tutorial.

Julia is column-major, so a hook gets the same memory with the shape mirrored, and `dims` mirrored
and counted from 1. Arrays are dense; say `layouts=offset out_layouts=offset`.
"""
module FlipfoldAdapter

export serve, Call, Unsupported

"Thrown for a call that the package does not offer, if `supports` could not say so."
struct Unsupported <: Exception
    message::String
end

"There is a destination whatever the form. For a reduction it keeps each reduced dim."
struct Call{Source,Destination,Dims,Range,Init}
    op::String
    form::String
    source::Source
    destination::Destination
    dims::Dims  # A tuple, or `:`.
    range::Range  # A range that counts from 1, or `nothing`.
    map::String
    init::Init  # A number of the accumulator's type, or `nothing`.
    knobs::NamedTuple
    exact::Bool  # Only for an adapter that declares `features=exact`.
end

const TYPES = Dict(
    "bool" => Bool, "i8" => Int8, "i16" => Int16, "i32" => Int32, "i64" => Int64,
    "u8" => UInt8, "u16" => UInt16, "u32" => UInt32, "u64" => UInt64,
    "f16" => Float16, "f32" => Float32, "f64" => Float64, "c64" => ComplexF32, "c128" => ComplexF64,
)
const LAST = Ref{Any}()  # A result that goes nowhere need not be computed.
const KNOBS = ("items_per_thread", "block_size", "threads")

"""
    window(buffer, T, offset, shape)

The package's own array of `T` over a buffer of bytes, with no copy.
"""
function window(buffer, T, offset, shape)
    reshape(reinterpret(T, view(buffer, offset+1:offset+prod(shape)*sizeof(T))), shape)
end
window(buffer::Vector, T, offset, shape) = unsafe_wrap(Array, Ptr{T}(pointer(buffer) + offset), shape)

integers(text) = Tuple(parse(Int, word) for word in split(text, ","; keepempty=false))

function number(text)
    endswith(text, "j") && return parse(ComplexF64, text)
    whole = text == "-0" ? nothing : tryparse(Int128, text)
    whole === nothing ? parse(Float64, text) : whole
end

"In the accumulator's type, unless that cannot hold it and the call is invalid."
function initial(text, Result)
    T, value = Result == Float16 ? Float32 : Result, number(text)
    holds = T <: Complex || (isreal(value) && (T <: AbstractFloat || (isinteger(value) && typemin(T) <= real(value) <= typemax(T))))
    holds && isfinite(T(value)) == isfinite(value) ? T(value) : value
end

function send(socket, verb, fields...)
    flush(stdout)  # What was printed belongs to this call.
    lines = ["$key $line" for (key, value) in fields for line in split(string(value), "\n")]
    write(socket, join([verb; lines; "\n"], "\n"))
    flush(socket)
end

function make_call(fields, buffers, timed)
    shape = reverse(integers(fields["source.shape"]))
    rank = length(shape)
    # One that is past the rank stays past it, and one that is too negative stays too low.
    mirror(d) = d >= rank ? d + 1 : d >= 0 ? rank - d : d >= -rank ? -d : 0
    dims = haskey(fields, "dims") ? mirror.(integers(fields["dims"])) : (:)
    kept = ntuple(d -> dims === (:) || d in dims ? 1 : shape[d], rank)
    out = fields["op"] == "reverse" ? shape : fields["op"] == "minmax" ? (2, kept...) : kept
    function side(name, extents)
        buffer = buffers[parse(Int, fields["$name.buffer"])+1]
        window(buffer, TYPES[fields["$name.type"]], parse(Int, fields["$name.offset"]), extents)
    end
    ends = integers(get(fields, "range", ""))
    # A call that is only checked has one type, which saves compiling its caller for each.
    (timed ? Call : Call{Any,Any,Any,Any,Any})(fields["op"], fields["form"], side("source", shape), side("destination", out), dims,
        isempty(ends) ? nothing : ends[1]+1:ends[2], get(fields, "map", "identity"),
        haskey(fields, "init") ? initial(fields["init"], TYPES[fields["destination.type"]]) : nothing, knobs_of(fields), haskey(fields, "exact"))
end

knobs_of(fields) = (; (Symbol(key) => parse(Int, fields[key]) for key in KNOBS if haskey(fields, key))...)

"It is compiled for the call's own types, so that the loop costs nothing."
function time_calls(run::Run, call, repeats, synchronize) where {Run}
    start = time_ns()
    for _ in 1:repeats
        LAST[] = run(call)
    end
    synchronize()
    time_ns() - start
end

"Copies a result that a function returned, which must need no conversion."
function deliver(result, destination)
    result === destination && return
    values = result isa AbstractArray ? result : result isa Tuple ? collect(result) : [result]
    if eltype(values) != eltype(destination) || length(values) != length(destination)
        error("returned $(summary(result)), and not $(summary(destination))")
    end
    copyto!(destination, values)
end

"""
    serve(; name, supports, functions, array=Array, synchronize, refusals, ...)

Answers flipfold until it is done. `functions` maps an operator's name to a function of a `Call`,
which returns its result, or the destination that it has written. `array` is the package's array
type: `upload` and `download` convert a vector of bytes to it and back. `f64`, `subnormals` and
`emulated` are the protocol's fields, and `more_fields` has pairs for any others.
"""
function serve(; name, supports, functions, version="", device="cpu", hardware="", array=Array,
    upload=bytes -> convert(array, bytes), download=buffer -> convert(Array, buffer), synchronize=() -> nothing,
    refusals=Union{ArgumentError,BoundsError,DimensionMismatch,InexactError},
    f64=true, subnormals=true, emulated=false, more_fields=())
    haskey(ENV, "FLIPFOLD_PROTOCOL") || error("This is an adapter. Run flipfold conform --target exec:THIS")
    requests, replies, memory = fdio(3), fdio(3), 4
    send(replies, "hello", "protocol" => 1, "name" => name, "version" => version, "device" => device,
        "hardware" => hardware, "compiles" => 1, "f64" => Int(f64), "subnormals" => Int(subnormals),
        "emulated" => Int(emulated), more_fields..., ("supports" => line for line in supports)...)

    function transfer(name, bytes, start)
        done = 0
        GC.@preserve bytes while done < length(bytes)
            at, left = pointer(bytes) + done, length(bytes) - done
            count = name == :read ?
                    ccall(:pread, Cssize_t, (Cint, Ptr{UInt8}, Csize_t, Int64), memory, at, left, start + done) :
                    ccall(:pwrite, Cssize_t, (Cint, Ptr{UInt8}, Csize_t, Int64), memory, at, left, start + done)
            count > 0 || error("cannot $name the shared memory")
            done += count
        end
        bytes
    end

    function guarded(action)
        try
            action()
        catch problem
            verb = problem isa Unsupported ? "unsupported" : problem isa refusals ? "refused" : "failed"
            (verb, "message" => sprint(showerror, problem))
        end
    end

    buffers, call = [], nothing  # A window does not keep its buffer alive.
    while !eof(requests)
        verb, fields = readline(requests), Dict{String,String}()
        while (line = readline(requests)) != ""
            key, value = split(line, " "; limit=2)
            fields[key] = value
        end
        reply = guarded() do
            if verb == "time"
                knobs = merge(call.knobs, knobs_of(fields))
                knobbed = Call((getfield(call, i) for i in 1:8)..., knobs, call.exact)
                time_calls(functions[call.op], knobbed, 0, synchronize)
                taken = time_calls(functions[call.op], knobbed, parse(Int, fields["repeats"]), synchronize)
                return ("done", "nanoseconds" => taken)
            end
            verb in ("run", "load") || throw(Unsupported("no verb $verb"))
            starts, sizes = integers(fields["starts"]), integers(fields["sizes"])
            if sum(sizes) > 2^26  # Or the last case's arrays might be collected while this one is timed.
                buffers, call, LAST[] = [], nothing, nothing
                GC.gc()
            end
            buffers = [upload(transfer(:read, Vector{UInt8}(undef, size), start)) for (start, size) in zip(starts, sizes)]
            call = make_call(fields, buffers, verb == "load")
            # A function is compiled as it runs, so all of this has the time limit for compiling.
            outcome = guarded() do
                start = time_ns()
                result = functions[call.op](call)
                synchronize()
                taken = time_ns() - start
                deliver(result, call.destination)
                ("done", "nanoseconds" => taken)
            end
            if verb == "run"
                foreach((buffer, start) -> transfer(:write, download(buffer), start), buffers, starts)
            else
                home = buffers[parse(Int, fields["destination.buffer"])+1]
                transfer(:write, download(home), parse(Int, fields["result_start"]))
            end
            outcome
        end
        send(replies, reply...)
    end
end

end
