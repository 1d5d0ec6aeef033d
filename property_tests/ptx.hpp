// Reading a kernel's PTX, and asking ptxas what it makes of it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace flipfold::conformance {

class Ptx {
 public:
  /// The accesses to global memory of a stretch of code with no branch in it.
  struct Stretch {
    std::vector<int> loads;  ///< Each one's width in bytes.
    std::vector<int> stores;
    int bytes_in_flight = 0;      ///< Loaded before the first store.
    int instructions_to_end = 0;  ///< From the start of the kernel.
  };

  struct Resources {
    int registers = 0;
    int stack_bytes = 0;
    int spill_bytes = 0;
  };

  explicit Ptx(std::string_view text);

  /// The opcodes, such as "div.s64", that start with any of `prefixes`.
  std::vector<std::string> find(std::initializer_list<std::string_view> prefixes) const;

  /// The stretch with the most bytes in flight, where whole batches go.
  Stretch main_stretch() const;

  /// For sm_90, from the program that $FLIPFOLD_PTXAS names.
  Resources assemble() const;

 private:
  std::string text_;
  std::vector<std::string> opcodes_;  ///< A label is an empty one.
};

}  // namespace flipfold::conformance
