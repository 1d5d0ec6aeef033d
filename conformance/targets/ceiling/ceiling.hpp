// The ceiling: the plainest pass that moves a case's bytes on a device. It reads them, or copies
// them, or complements them in place, and rearranges nothing.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "device/driver.hpp"
#include "flipfold/device.hpp"
#include "targets/ceiling/traffic.hpp"

namespace flipfold::conformance {

/// A loaded case's buffers. How fast memory is depends on where it lies, so the ceiling works on
/// these where they are long enough. It may change their contents.
struct Borrowed {
  Array<std::byte>* source = nullptr;
  Array<std::byte>* destination = nullptr;
};

class Ceiling {
 public:
  /// Passes work in chunks of this many bytes. Traffic is rounded down to them, though not to none.
  static constexpr std::int64_t chunk = 256;
  /// A way that prefetches does so this many bytes on.
  static constexpr std::int64_t ahead = 4096;

  virtual ~Ceiling() = default;

  /// Which way is fastest depends on the size and the machine, so each of them is timed.
  virtual int ways() const = 0;
  /// Queues one pass.
  virtual void run(int way) = 0;
  /// The exclusive or of every 64-bit word that one more pass reads. It waits for the device.
  virtual std::uint64_t checksum_of_pass(int way) = 0;

  /// Whether a pass reads every byte that it claims to.
  bool reads_everything(int way);

 protected:
  Ceiling(const Device& device, const Traffic& traffic, Borrowed borrowed,
          std::int64_t spare_output_bytes);

  std::int64_t chunks_read() const { return chunks_read_; }
  std::int64_t chunks_written() const { return chunks_written_; }  ///< 0 in place.
  bool in_place() const { return in_place_; }
  View<std::uint64_t> input() const { return input_; }
  View<std::uint64_t> output() const { return output_; }

 private:
  View<std::uint64_t> words(const Device& device, Array<std::byte>* buffer, std::int64_t bytes);

  std::int64_t chunks_read_;
  std::int64_t chunks_written_;
  bool in_place_;
  std::vector<Array<std::uint64_t>> own_;
  View<std::uint64_t> input_;
  View<std::uint64_t> output_;
  std::uint64_t checksum_ = 0;
};

/// Whether it writes enough for stores that bypass the caches to be worth a try.
constexpr bool may_stream(const Traffic& traffic) {
  return !traffic.in_place && traffic.written >= std::max<std::int64_t>(traffic.read / 64, 1 << 20);
}

/// `threads` is the case's knob.
std::unique_ptr<Ceiling> make_cpu_ceiling(const Traffic& traffic, Borrowed borrowed,
                                          std::optional<std::int64_t> threads);

/// By their text. Even from a runtime's cache, each takes longer to build than a case does to time.
using CeilingKernels = std::map<std::string, std::unique_ptr<detail::device::Kernel>>;

std::unique_ptr<Ceiling> make_device_ceiling(const Device& device, const Traffic& traffic,
                                             Borrowed borrowed, CeilingKernels& kernels);

}  // namespace flipfold::conformance
