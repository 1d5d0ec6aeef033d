// usage: exact [DEVICE]
#include <cstdio>
#include <flipfold/flipfold.hpp>
#include <vector>

namespace ff = flipfold;

int main(int argc, char** argv) try {
  auto device = ff::Device::open(argc > 1 ? argv[1] : "cpu");

  std::vector<float> ledger(100'000, 0.01F);
  ledger[7] = 1e30F;
  ledger[99'000] = -1e30F;
  auto resident = device.upload(ledger);
  float total = ff::sum(resident, {.exact = true});
  std::printf("%.9g\n", total);  // prints: 999.97998

  ff::reverse(resident);
  total = ff::sum(resident, {.exact = true, .items_per_thread = 3, .block_size = 48});
  std::printf("%.9g\n", total);  // prints: 999.97998

  ff::PartialSum part = ff::partial_sum(resident.view().slice(0, 0, 30'000));
  part.add(resident.view().slice(0, 30'000, 50'000));
  std::vector<std::byte> stored =
      ff::partial_sum(resident.view().slice(0, 50'000, 100'000)).to_bytes();
  total = (part + ff::PartialSum::from_bytes(stored)).value<float>();
  std::printf("%.9g\n", total);  // prints: 999.97998
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const ff::DeviceNotFound*>(&error) != nullptr ? 77 : 1;
}
