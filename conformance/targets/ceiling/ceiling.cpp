#include "targets/ceiling/ceiling.hpp"

#include <algorithm>

#include "cases/values.hpp"
#include "flipfold/flipfold.hpp"

namespace flipfold::conformance {

Ceiling::Ceiling(const Device& device, const Traffic& traffic, Borrowed borrowed,
                 std::int64_t spare_output_bytes)
    : chunks_read_(std::max<std::int64_t>(traffic.read / chunk, 1)),
      chunks_written_(traffic.in_place ? 0 : traffic.written / chunk),
      in_place_(traffic.in_place),
      input_(words(device, borrowed.source, chunks_read_ * chunk)),
      output_(words(device,
                    borrowed.destination == borrowed.source ? nullptr : borrowed.destination,
                    chunks_written_ * chunk + spare_output_bytes)) {
  if (borrowed.source == nullptr || borrowed.source->size() < chunks_read_ * chunk) {
    std::vector<std::uint64_t> noise(static_cast<std::size_t>(input_.size()));
    for (std::size_t i = 0; i < noise.size(); ++i) noise[i] = random_word(0, i);
    copy(input_, noise);
  }
  checksum_ = bit_xor(input_);
}

View<std::uint64_t> Ceiling::words(const Device& device, Array<std::byte>* buffer,
                                   std::int64_t bytes) {
  if (buffer == nullptr || buffer->size() < bytes)
    return own_.emplace_back(device.allocate<std::uint64_t>({bytes / 8})).view();
  return buffer->view().reinterpret(Layout(DType::u64, {bytes / 8}), 0).as<std::uint64_t>();
}

// A chunk has an even number of words, so complementing them all leaves the checksum as it was.
bool Ceiling::reads_everything(int way) { return checksum_of_pass(way) == checksum_; }

}  // namespace flipfold::conformance
