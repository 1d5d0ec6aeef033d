#include "flipfold/collectives.hpp"

#include <fmt/format.h>

#include "benchmark_text.hpp"
#include "benchmarks.hpp"
#include "device/device_backend.hpp"
#include "flipfold/error.hpp"

namespace flipfold::benchmarks {

void collectives(const Device& device) {
  constexpr int rounds = 16;
  detail::device::Driver& driver =
      detail::device::driver_of(device.backend(), device.backend().queue_kind());
  fmt::print("\n{:<34}{:>12}{:>16}\n", "reduce_over_group of 2x2 u32", "per value",
             "serial leader");
  for (const int block : {32, 256, 1024}) {
    if (block > device.info().max_block_size) continue;
    const std::int64_t groups = std::int64_t{device.info().compute_units} * 32768 / block;
    std::vector<std::unique_ptr<detail::device::Kernel>> kernels;
    std::vector<Array<std::uint32_t>> products;
    std::vector<std::function<void()>> calls;
    for (const int serial : {0, 1}) {
      kernels.push_back(driver.compile(fmt::format(
          "#define HAS_F64 0\n#define BLOCK {}\n#define ROUNDS {}\n#define SERIAL {}\n{}{}{}",
          block, rounds, serial, driver.prelude(), collectives::source(),
          benchmark_text::collectives_cl)));
      products.push_back(device.allocate<std::uint32_t>({groups, 4}));
      calls.emplace_back([&, serial] {
        const std::uint64_t seed = 1;
        const std::uintptr_t memory = products[serial].view().address().memory;
        driver.launch(*kernels[serial],
                      {groups, block, memory, memory, std::as_bytes(std::span(&seed, 1))}, {});
      });
    }
    const std::vector<double> t = race(device, calls);
    if (products[0].to_vector() != products[1].to_vector()) throw Error("the two products differ");
    fmt::print("{:<34}{:>9.3g} ns{:>15.2f}x\n", fmt::format("groups of {}", block),
               1e9 * t[0] / static_cast<double>(groups * block * rounds), t[1] / t[0]);
  }
}

}  // namespace flipfold::benchmarks
