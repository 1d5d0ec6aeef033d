#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "device/device_backend.hpp"
#include "parity_text.hpp"
#include "targets/ceiling/ceiling.hpp"

namespace flipfold::conformance {
namespace {

namespace device = detail::device;

struct Way {
  std::string text;
  int block;
  std::int64_t grid;
  std::int64_t item_bytes;
  std::int64_t checksum_bytes;
  /// The kernel's third argument, in a timed pass and in a checked one.
  std::array<std::int64_t, 2> last_argument;
};

std::vector<Way> cpu_runtime_ways(const device::Traits& traits, const Traffic& traffic) {
  std::vector<Way> ways;
  const auto add = [&](int groups_per_unit, int streams, bool streaming, std::int64_t ahead) {
    const std::int64_t grid = std::int64_t{groups_per_unit} * traits.info.compute_units;
    ways.push_back({fmt::format("#define STREAMS {}\n#define STREAMING {:d}\n#define AHEAD {}\n{}",
                                streams, streaming, ahead, parity_text::cpu_runtime_ceiling_cl),
                    1,
                    grid,
                    Ceiling::chunk,
                    grid * 64,
                    {grid, grid}});
  };
  for (const int streams : {1, 4}) {
    add(8, streams, false, 0);
    if (may_stream(traffic)) add(8, streams, true, 0);
  }
  add(8, 4, may_stream(traffic), Ceiling::ahead);
  if (traffic.total() < (std::int64_t{32} << 20)) {
    for (const int groups_per_unit : {1, 32}) add(groups_per_unit, 4, false, Ceiling::ahead);
  }
  return ways;
}

/// Groups that take one tile or a few, and groups that stay for the whole pass.
std::vector<Way> gpu_ways(const device::Traits& traits, const Traffic& traffic) {
  const int block = std::min(256, traits.info.max_block_size);
  const std::int64_t bytes = std::max({traffic.read, traffic.written, Ceiling::chunk});
  std::vector<Way> ways;
  for (const auto& [items, groups_per_unit] :
       {std::pair{1, 512}, {2, 256}, {4, 128}, {4, 24}, {8, 24}}) {
    const std::int64_t grid = std::min(detail::ceil_div(bytes, 16 * items * block),
                                       std::int64_t{traits.info.compute_units} * groups_per_unit);
    ways.push_back({fmt::format("#define ITEMS {}\n{}", items, parity_text::gpu_ceiling_cl),
                    block,
                    grid,
                    16,
                    grid * block * 8,
                    {0, 1}});
  }
  return ways;
}

std::int64_t spare_bytes(const std::vector<Way>& ways) {
  std::int64_t most = 0;
  for (const Way& way : ways) most = std::max(most, way.checksum_bytes);
  return most;
}

class DeviceCeiling final : public Ceiling {
 public:
  DeviceCeiling(const Device& device, device::Driver& driver, const Traffic& traffic,
                Borrowed borrowed, std::vector<Way> ways, CeilingKernels& kernels)
      : Ceiling(device, traffic, borrowed, spare_bytes(ways)),
        driver_(driver),
        ways_(std::move(ways)) {
    for (const Way& way : ways_) {
      const std::string text =
          fmt::format("#define HAS_F64 0\n#define BLOCK {}\n#define IN_PLACE {:d}\n{}{}", way.block,
                      in_place(), driver.prelude(), way.text);
      std::unique_ptr<device::Kernel>& kernel = kernels[text];
      if (kernel == nullptr) kernel = driver.compile(text);
      kernels_.push_back(kernel.get());
    }
  }

  int ways() const override { return static_cast<int>(ways_.size()); }

  void run(int way) override { launch(way, ways_[way].last_argument[0]); }

  std::uint64_t checksum_of_pass(int way) override {
    launch(way, ways_[way].last_argument[1]);
    std::vector<std::uint64_t> words(static_cast<std::size_t>(ways_[way].checksum_bytes / 8));
    const std::int64_t first = chunks_written() * chunk / 8;
    copy(words, output().slice(0, first, first + std::ssize(words)));
    std::uint64_t sum = 0;
    for (const std::uint64_t word : words) sum ^= word;
    return sum;
  }

 private:
  void launch(int number, std::int64_t last_argument) {
    const Way& way = ways_[number];
    const std::int64_t items = chunk / way.item_bytes;
    const std::array arguments{chunks_read() * items, chunks_written() * items, last_argument};
    driver_.launch(*kernels_[number],
                   {way.grid, way.block, output().address().memory, input().address().memory,
                    std::as_bytes(std::span(arguments))},
                   {});
    driver_.end({});
  }

  device::Driver& driver_;
  std::vector<Way> ways_;
  std::vector<device::Kernel*> kernels_;
};

}  // namespace

std::unique_ptr<Ceiling> make_device_ceiling(const Device& device, const Traffic& traffic,
                                             Borrowed borrowed, CeilingKernels& kernels) {
  const auto& backend = dynamic_cast<device::DeviceBackend&>(device.backend());
  const device::Traits& traits = backend.traits();
  return std::make_unique<DeviceCeiling>(
      device, *backend.driver(), traffic, borrowed,
      traits.is_gpu() ? gpu_ways(traits, traffic) : cpu_runtime_ways(traits, traffic), kernels);
}

}  // namespace flipfold::conformance
