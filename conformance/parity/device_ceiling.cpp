#include <fmt/format.h>

#include <array>

#include "device/device_backend.hpp"
#include "parity/ceiling.hpp"
#include "parity_text.hpp"

namespace flipfold::conformance {
namespace {

namespace device = detail::device;

struct Geometry {
  int block;
  std::int64_t groups;
  int vectors;
  std::int64_t vector_bytes;

  std::int64_t checksum_bytes() const { return groups * block * vector_bytes; }
};

Geometry geometry_of(const device::Traits& traits) {
  const std::int64_t units = traits.info.compute_units;
  if (traits.defaults.block_size == 1) return {1, 8 * units, Ceiling::chunk / 64, 64};
  return {std::min(256, traits.info.max_block_size), 8 * units, 1, 16};
}

class DeviceCeiling final : public Ceiling {
 public:
  DeviceCeiling(const Device& device, device::Driver& driver, const Traffic& traffic)
      : Ceiling(device, traffic, geometry_of(driver.traits()).checksum_bytes()),
        driver_(driver),
        geometry_(geometry_of(driver.traits())) {
    for (const int streams : {1, 4}) {
      for (const bool streaming : {false, true}) {
        if (streaming && chunks_written() == 0) continue;
        kernels_.push_back(driver.compile(fmt::format(
            "#define HAS_F64 0\n#define BLOCK {}\n#define VECTORS {}\n#define STREAMS {}\n"
            "#define STREAMING {:d}\n#define IN_PLACE {:d}\n{}{}",
            geometry_.block, geometry_.vectors, streams, streaming, in_place(), driver.prelude(),
            parity_text::ceiling_cl)));
      }
    }
  }

  int ways() const override { return static_cast<int>(kernels_.size()); }

  void run(int way) override {
    const std::int64_t items_per_chunk = chunk / (geometry_.vectors * geometry_.vector_bytes);
    const std::array arguments{chunks_read() * items_per_chunk, chunks_written() * items_per_chunk,
                               geometry_.groups};
    driver_.launch(*kernels_[way],
                   {geometry_.groups, geometry_.block, output().address().memory,
                    input().address().memory, std::as_bytes(std::span(arguments))},
                   {});
    driver_.end({});
  }

  std::uint64_t checksum() override {
    std::vector<std::uint64_t> words(static_cast<std::size_t>(geometry_.checksum_bytes() / 8));
    copy(words, output().slice(0, chunks_written() * chunk / 8, output().size()));
    std::uint64_t sum = 0;
    for (const std::uint64_t word : words) sum ^= word;
    return sum;
  }

 private:
  device::Driver& driver_;
  Geometry geometry_;
  std::vector<std::unique_ptr<device::Kernel>> kernels_;
};

}  // namespace

std::unique_ptr<Ceiling> make_device_ceiling(const Device& device, const Traffic& traffic) {
  auto& backend = dynamic_cast<device::DeviceBackend&>(device.backend());
  return std::make_unique<DeviceCeiling>(device, *backend.driver(), traffic);
}

}  // namespace flipfold::conformance
