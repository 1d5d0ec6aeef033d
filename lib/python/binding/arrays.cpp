#include "arrays.hpp"

#include <array>
#include <cstring>
#include <vector>

#include "flipfold/cuda.hpp"
#include "flipfold/dlpack_types.hpp"
#include "numpy_arrays.hpp"

namespace flipfold::python {
namespace {

constexpr std::array<const char*, static_cast<std::size_t>(DType::opaque) + 1> long_names{
    "bool",   "int8",    "int16",    "int32",   "int64",   "uint8",     "uint16",     "uint32",
    "uint64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128", nullptr};

nb::ndarray<nb::ro> imported(const char* name, nb::handle capsule, bool writable) {
  nb::ndarray<nb::ro> any;
  nb::ndarray<> to_write;
  if (writable ? nb::try_cast(capsule, to_write, false) : nb::try_cast(capsule, any, false))
    return writable ? nb::ndarray<nb::ro>(to_write) : any;
  throw InvalidArgument(name + std::string(writable ? " is read-only" : " gave no DLPack tensor"));
}

AnyView view_of(const nb::ndarray<nb::ro>& tensor) {
  const nb::dlpack::dtype type = tensor.dtype();
  const detail::RawView raw =
      detail::dlpack::view({const_cast<void*>(tensor.data()), tensor.device_type(),
                            tensor.device_id(), static_cast<int>(tensor.ndim()), type.code,
                            type.bits, type.lanes, tensor.shape_ptr(), tensor.stride_ptr(), 0},
                           nullptr, true);
  return {raw.address(), raw.layout()};
}

bool is_on_gpu(const AnyView& view) { return view.address().backend != nullptr; }

const Tensor* as_tensor(nb::handle array) {
  return is_numpy_array(array) ? nullptr : &nb::cast<const Tensor&>(array);
}

}  // namespace

Tensor::Tensor(const char* name, nb::object owner, nb::handle capsule, bool writable)
    : array(std::move(owner)),
      exported(imported(name, capsule, writable)),
      view(view_of(exported)),
      device(is_on_gpu(view) ? Device::open("cuda:" + std::to_string(exported.device_id()))
                             : Device::cpu()) {}

AnyView view_of(const char* name, nb::handle array, Use use, Access access) {
  const Tensor* const tensor = as_tensor(array);
  return tensor == nullptr ? numpy_view(name, array, use, access) : tensor->view;
}

const char* long_name(DType type) { return long_names[static_cast<std::size_t>(type)]; }

DType dtype_named(nb::handle name) {
  const nb::str text(name);
  for (std::size_t i = 0; long_names[i] != nullptr; ++i) {
    if (std::strcmp(long_names[i], text.c_str()) == 0) return static_cast<DType>(i);
  }
  throw_type_error(std::string("dtype is ") + text.c_str() + ", which flipfold cannot reduce to");
}

void throw_type_error(const std::string& message) { throw nb::type_error(message.c_str()); }

nb::object array_of(nb::handle output) {
  const Tensor* const tensor = as_tensor(output);
  return tensor == nullptr ? nb::borrow(output) : tensor->array;
}

Source::Source(nb::handle x, nb::handle library, Use use)
    : x_(x),
      library_(library),
      use_(use),
      tensor_(as_tensor(x)),
      view_(view_of("x", x, use, Access::read)),
      is_on_gpu_(is_on_gpu(view_)) {
  if (!is_on_gpu_) return;
  const nb::object stream = library.attr("stream");
  if (stream.is_none()) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): Python's libraries give a stream as an integer.
  queue_ = cuda::stream(reinterpret_cast<CUstream_st*>(nb::cast<std::uintptr_t>(stream)));
}

nb::object Source::empty(const Layout& layout) const {
  nb::list shape;
  for (const std::int64_t extent : layout.shape()) shape.append(extent);
  const bool is_alike = layout.element() == view_.layout().element();
  return library_.attr("empty")(
      nb::tuple(shape),
      is_alike ? nb::none() : nb::object(nb::str(long_name(layout.element().dtype))));
}

void Source::finish() const {
  if (is_on_gpu_ && queue_.kind == Queue::Kind::own) run(0, [&] { device().synchronize(); });
}

nb::object Source::adopt(AnyArray&& result) const {
  if (tensor_ == nullptr && use_ == Use::numbers && result.rank() == 0)
    return numpy_scalar(result.data(), result.dtype(), x_);
  auto* const kept = new AnyArray(std::move(result));
  const nb::capsule owner(kept, [](void* array) noexcept { delete static_cast<AnyArray*>(array); });
  if (tensor_ == nullptr) return numpy_array(kept->view(), owner, x_, use_);

  const std::vector<std::size_t> shape(kept->shape().begin(), kept->shape().end());
  nb::dlpack::dtype type = use_ == Use::bytes
                               ? tensor_->exported.dtype()
                               : detail::dlpack::data_type_of<nb::dlpack::dtype>(kept->dtype());
  type.lanes = 1;  // A vector's lanes have become a dim.
  nb::ndarray<nb::array_api> exported(is_on_gpu_ ? cuda::pointer(*kept) : kept->data(),
                                      shape.size(), shape.data(), owner, nullptr, type,
                                      is_on_gpu_ ? detail::dlpack::cuda : detail::dlpack::cpu,
                                      is_on_gpu_ ? tensor_->exported.device_id() : 0);
  return library_.attr("adopt")(exported.cast());
}

}  // namespace flipfold::python
