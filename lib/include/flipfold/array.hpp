// Arrays that own their memory, and copies between devices.
#pragma once

#include <array>
#include <bit>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "flipfold/misuse.hpp"
#include "flipfold/options.hpp"
#include "flipfold/view.hpp"

namespace flipfold {
namespace detail {

struct Buffer;

struct FLIPFOLD_API BufferDeleter {
  void operator()(const Buffer* buffer) const;
};

/// A dense, row-major array and the buffer under it.
struct RawArray {
  std::unique_ptr<const Buffer, BufferDeleter> buffer;
  RawView view;
};

FLIPFOLD_API RawArray allocate(Backend& backend, Element element, const Shape& shape);
FLIPFOLD_API RawArray download(const RawView& source, const CopyOptions& options);
FLIPFOLD_API void copy(const RawView& destination, const RawView& source,
                       const CopyOptions& options);
/// Programs that were compiled against release 0.1 call these two.
FLIPFOLD_API RawArray download(const RawView& source);
FLIPFOLD_API void copy(const RawView& destination, const RawView& source);
FLIPFOLD_API void require_one_element(const Shape& shape);
FLIPFOLD_API void read_only_element(void* destination, const RawView& source);

}  // namespace detail

/// A dense, row-major array on the host or on a device. It can be moved; `copy` copies it. It may
/// be destroyed while calls that use it are still queued; on CUDA that waits for them.
template <class T>
class Array {
 public:
  explicit Array(detail::RawArray raw) : raw_(std::move(raw)) {}

  View<T> view() { return View<T>(raw_.view); }
  View<const T> view() const { return View<const T>(raw_.view); }

  DType dtype() const { return raw_.view.dtype(); }
  int rank() const { return raw_.view.rank(); }
  const Shape& shape() const { return raw_.view.shape(); }
  std::int64_t size() const { return raw_.view.size(); }

  /// These throw for an array on a device: download it first.
  T* data() { return view().data(); }
  const T* data() const { return view().data(); }
  auto& operator()(std::integral auto... index) { return view()(index...); }
  const auto& operator()(std::integral auto... index) const { return view()(index...); }

  /// A copy on the host. Waits for the calls that are queued on the array's device.
  Array download(const CopyOptions& options = {}) const {
    return Array(detail::download(raw_.view, options));
  }

  /// The elements in row-major order. Waits like `download`.
  auto to_vector(const CopyOptions& options = {}) const
    requires(!std::is_void_v<T>)
  {
    if (raw_.view.address().host != nullptr) return std::vector<T>(data(), data() + size());
    const Array host = download(options);
    return std::vector<T>(host.data(), host.data() + size());
  }

  /// The element of an array that has just one. Waits like `download`.
  T item() const
    requires(!std::is_void_v<T>)
  {
    std::array<std::byte, sizeof(T)> bytes;
    detail::read_only_element(bytes.data(), raw_.view);
    return std::bit_cast<T>(bytes);
  }

 private:
  detail::RawArray raw_;
};

/// An array whose element type is a run-time value.
using AnyArray = Array<void>;

/// Copies between views of one type and shape, with any strides and on any two devices. It waits
/// if the devices differ.
template <Output Destination, Input Source>
void copy(Destination&& destination, const Source& source, const CopyOptions& options = {}) {
  detail::copy(flipfold::view(destination), flipfold::view(source), options);
}

/// \cond
template <detail::ReadOnly Destination, Input Source>
FLIPFOLD_ADVISE_WRITABLE copy(Destination&&, const Source&, const CopyOptions& = {}) = delete;
/// \endcond

}  // namespace flipfold
