// Python's arrays as views, and the arrays that a call returns.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <string>

#include "flipfold/flipfold.hpp"

namespace flipfold::python {

namespace nb = nanobind;

/// What a call does with an array. A reverse only moves bytes, so it takes elements of any type.
enum class Use : std::uint8_t { numbers, bytes };
enum class Access : std::uint8_t { read, write };

/// Another library's array, and the DLPack tensor that it exported.
struct Tensor {
  Tensor(const char* name, nb::object owner, nb::handle capsule, bool writable);

  nb::object array;
  nb::ndarray<nb::ro> exported;
  AnyView view;
  Device device;
};

/// Of a NumPy array or a Tensor.
AnyView view_of(const char* name, nb::handle array, Use use, Access access);

/// NumPy's name, as in "float32". Null if it is opaque.
const char* long_name(DType type);
DType dtype_named(nb::handle name);

[[noreturn]] void throw_type_error(const std::string& message);

/// The array `x` of a call, which decides the library and the device of its results.
class Source {
 public:
  /// `library` is None for a NumPy array, and otherwise a Library of `_libraries.py`.
  Source(nb::handle x, nb::handle library, Use use);

  const AnyView& view() const { return view_; }
  Device device() const { return tensor_ == nullptr ? Device::cpu() : tensor_->device; }
  const Queue& queue() const { return queue_; }

  /// Whether its library has an allocator that knows the stream, which ours does not.
  bool allocates() const { return is_on_gpu_ && nb::hasattr(library_, "empty"); }
  /// A Tensor from that allocator.
  nb::object empty(const Layout& layout) const;

  /// As an array of its library. A reduction to no dims of a NumPy array gives a scalar.
  nb::object adopt(AnyArray&& result) const;

  /// Runs `call` without the GIL, unless it is so small that letting go would be most of its time.
  auto run(std::int64_t more_elements, const auto& call) const {
    if (!is_on_gpu_ && view_.size() + more_elements < least_elements_without_gil) return call();
    const nb::gil_scoped_release released;
    return call();
  }

  /// Waits for the call, if its library's stream is not known.
  void finish() const;

 private:
  static constexpr std::int64_t least_elements_without_gil = 8192;

  nb::handle x_;
  nb::handle library_;
  Use use_;
  const Tensor* tensor_;  ///< Null for a NumPy array.
  AnyView view_;
  bool is_on_gpu_;
  Queue queue_;
};

/// What the caller knows an output by.
nb::object array_of(nb::handle output);

}  // namespace flipfold::python
