#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "flipfold/array.hpp"

namespace flipfold {

/// What a device is, and what it can do.
struct FLIPFOLD_ABI_OF_STRINGS DeviceInfo {
  std::string id;      ///< What `Device::open` takes: "cpu", "opencl:0", "cuda:0".
  std::string name;    ///< The hardware or, for `cpu`, the SIMD target in use.
  std::string driver;  ///< The runtime and its version.
  int compute_units = 1;
  int max_block_size = 1;
  bool has_f64 = true;
  bool has_subnormals = true;  ///< False if f32 arithmetic flushes them to zero.
  bool emulated = false;       ///< A simulator, whose speed means nothing.
};

/// What a search for devices found, and why a back end offered none.
struct FLIPFOLD_ABI_OF_STRINGS FLIPFOLD_ABI_OF_VECTORS DeviceList {
  struct Absence {
    std::string back_end;
    std::string reason;
  };
  std::vector<DeviceInfo> devices;
  std::vector<Absence> absent;
};

/// What came of loading a profile. Unless it is `loaded`, the device has its defaults.
enum class ProfileStatus : std::uint8_t {
  loaded,
  missing,  ///< The file could not be opened.
  stale,    ///< It is for another device, or another driver.
  damaged,  ///< It is cut short, or is no profile that this flipfold can read.
};

/// A place where arrays live. A call runs on the device that holds its arrays. On `cpu` it returns
/// when it is done; elsewhere it is queued, and calls run in the order that they were made.
///
/// A Device is a cheap handle, and any number of threads may use one.
class FLIPFOLD_API FLIPFOLD_ABI_OF_LIBRARY Device {
 public:
  /// Takes "cpu", "opencl" (a GPU if there is one), "opencl:N", "opencl:PART-OF-NAME", "cuda" or
  /// "cuda:N". Opening a device again gives the same queue and compiled kernels. Throws
  /// DeviceNotFound.
  static Device open(std::string_view id);
  static Device cpu();
  static DeviceList list();

  explicit Device(std::shared_ptr<detail::Backend> backend) : backend_(std::move(backend)) {}

  const DeviceInfo& info() const;

  /// An array whose elements are not yet set.
  template <class T>
  Array<T> allocate(const Shape& shape) const {
    static_assert(std::is_trivially_copyable_v<T>, "an Array's elements are moved as bytes");
    return Array<T>(detail::allocate(*backend_, Element::of<T>(), shape));
  }
  AnyArray allocate(Element element, const Shape& shape) const {
    return AnyArray(detail::allocate(*backend_, element, shape));
  }

  /// A dense copy on this device. Host memory may be reused as soon as this returns.
  template <Input Source>
  auto upload(const Source& source, const CopyOptions& options = {}) const {
    const auto& from = flipfold::view(source);
    Array<std::remove_const_t<ElementOf<Source>>> array(
        detail::allocate(*backend_, from.layout().element(), from.shape()));
    flipfold::copy(array, from, options);
    return array;
  }

  /// Waits for every call on the device's own queue.
  void synchronize() const;

  /// Frees the scratch that calls have kept for their next run, except that of prepared calls.
  void release_scratch() const;

  /// Takes the knobs that `flipfold tune` found, for later calls that do not set their own.
  ProfileStatus load_profile(const std::string& path) const;

  detail::Backend& backend() const { return *backend_; }
  bool operator==(const Device&) const = default;

 private:
  std::shared_ptr<detail::Backend> backend_;
};

}  // namespace flipfold
