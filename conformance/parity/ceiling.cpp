#include "parity/ceiling.hpp"

#include <algorithm>

#include "cases/values.hpp"

namespace flipfold::conformance {

Ceiling::Ceiling(const Device& device, const Traffic& traffic, std::int64_t spare_output_bytes)
    : chunks_read_(std::max<std::int64_t>(traffic.read / chunk, 1)),
      chunks_written_(traffic.in_place ? 0 : traffic.written / chunk),
      in_place_(traffic.in_place),
      input_(device.allocate<std::uint64_t>({chunks_read_ * chunk / 8})),
      output_(
          device.allocate<std::uint64_t>({(chunks_written_ * chunk + spare_output_bytes) / 8})) {
  Array<std::uint64_t> words = Device::cpu().allocate<std::uint64_t>(input_.shape());
  std::uint64_t* const word = words.data();
  for (std::int64_t i = 0; i < words.size(); ++i) {
    word[i] = random_word(0, static_cast<std::uint64_t>(i));
    checksum_ ^= word[i];
  }
  copy(input_, words);
}

// A chunk has an even number of words, so complementing them all leaves the checksum as it was.
bool Ceiling::reads_everything(int way) { return checksum_of_pass(way) == checksum_; }

}  // namespace flipfold::conformance
