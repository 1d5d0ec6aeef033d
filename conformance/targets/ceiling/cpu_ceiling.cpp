#include <algorithm>
#include <array>
#include <atomic>

#include "cpu/runtime/prefetch.hpp"
#include "cpu/runtime/team.hpp"
#include "targets/ceiling/ceiling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "targets/ceiling/cpu_ceiling.cpp"
#include <hwy/foreach_target.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#ifndef FLIPFOLD_PARITY_CPU_SHARE
#define FLIPFOLD_PARITY_CPU_SHARE
namespace flipfold::conformance {

enum class Stores : std::uint8_t { plain, streaming, in_place };

/// One thread's part of a pass.
struct Share {
  std::uint64_t* in;
  std::uint64_t* out;
  std::int64_t chunks_read;
  std::int64_t chunks_written;
  int streams;
  Stores stores;
  bool prefetches;
};

}  // namespace flipfold::conformance
#endif

HWY_BEFORE_NAMESPACE();
namespace flipfold::conformance::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::ScalableTag<std::uint64_t>;
constexpr std::int64_t lanes = hn::MaxLanes(D());
constexpr std::int64_t chunk_words = Ceiling::chunk / 8;
using Vector = hn::Vec<D>;

template <Stores How>
HWY_INLINE void store(Vector value, std::uint64_t* to) {
  if constexpr (How == Stores::streaming) return hn::Stream(value, D(), to);
  hn::Store(How == Stores::in_place ? hn::Not(value) : value, D(), to);
}

/// Reads a chunk, and with `Writes` stores it too. Returns its exclusive or.
template <Stores How, bool Writes>
HWY_INLINE Vector move_chunk(const std::uint64_t* from, std::uint64_t* to) {
  Vector sum = hn::Zero(D());
#pragma GCC unroll 32
  for (std::int64_t i = 0; i < chunk_words; i += lanes) {
    const Vector value = hn::Load(D(), from + i);
    sum = hn::Xor(sum, value);
    if constexpr (Writes) store<How>(value, to + i);
  }
  return sum;
}

/// Takes a chunk from each stream in turn. Of every `period` chunks that it reads it writes the
/// first, so that both sides end at about the same time.
template <Stores How, int Streams>
std::uint64_t pass(const Share share) {
  const bool in_place = How == Stores::in_place;
  std::uint64_t* const out = in_place ? share.in : share.out;
  const std::int64_t to_write = in_place ? share.chunks_read : share.chunks_written;
  const std::int64_t reads = share.chunks_read / Streams;
  const std::int64_t writes = std::min(to_write / Streams, reads);
  const std::int64_t period = writes == 0 ? 0 : reads / writes;

  Vector sum = hn::Zero(D());
  const auto step = [&](auto writing, std::int64_t r, std::int64_t w) HWY_ATTR {
#pragma GCC unroll 8
    for (std::int64_t s = 0; s < Streams; ++s) {
      const auto* const at = reinterpret_cast<std::byte*>(share.in + (s * reads + r) * chunk_words);
      for (std::int64_t line = 0; share.prefetches && line < Ceiling::chunk; line += 64)
        detail::cpu::prefetch(at, Ceiling::ahead + line);
      sum = hn::Xor(sum,
                    move_chunk<How, writing>(share.in + (s * reads + r) * chunk_words,
                                             out + (writing ? s * writes + w : 0) * chunk_words));
    }
  };
  for (std::int64_t w = 0; w < writes; ++w) {
    step(std::true_type(), w * period, w);
    for (std::int64_t r = 1; r < period; ++r) step(std::false_type(), w * period + r, 0);
  }
  for (std::int64_t r = writes * period; r < reads; ++r) step(std::false_type(), r, 0);

  for (std::int64_t r = reads * Streams; r < share.chunks_read; ++r) {
    std::uint64_t* const from = share.in + r * chunk_words;
    sum = hn::Xor(sum, move_chunk < How, How == Stores::in_place > (from, from));
  }
  for (std::int64_t i = writes * Streams * chunk_words; !in_place && i < to_write * chunk_words;
       i += lanes)
    store<How>(sum, out + i);
  if constexpr (How == Stores::streaming) hwy::FlushStream();

  std::array<std::uint64_t, lanes> words{};
  hn::StoreU(sum, D(), words.data());
  std::uint64_t checksum = 0;
  for (const std::uint64_t word : words) checksum ^= word;
  return checksum;
}

template <Stores How>
std::uint64_t pass(const Share& share) {
  return share.streams == 1 ? pass<How, 1>(share) : pass<How, 4>(share);
}

std::uint64_t run_share(const Share& share) {
  switch (share.stores) {
    case Stores::plain: return pass<Stores::plain>(share);
    case Stores::streaming: return pass<Stores::streaming>(share);
    default: return pass<Stores::in_place>(share);
  }
}

}  // namespace
}  // namespace flipfold::conformance::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flipfold::conformance {
namespace {

HWY_EXPORT(run_share);

class CpuCeiling final : public Ceiling {
 public:
  CpuCeiling(const Traffic& traffic, Borrowed borrowed, std::optional<std::int64_t> threads)
      : Ceiling(Device::cpu(), traffic, borrowed, 0), in_(input().data()), out_(output().data()) {
    const int most = static_cast<int>(threads.value_or(Device::cpu().info().compute_units));
    const bool small = traffic.total() < (std::int64_t{8} << 20);
    const Stores plain = in_place() ? Stores::in_place : Stores::plain;
    // Many parts keep a thread that loses its core from holding up the rest.
    const int parts = small || most == 1 ? most : 16 * most;
    for (const int streams : {1, 4}) {
      ways_.push_back({most, parts, streams, plain});
      if (small && most > 1) ways_.push_back({1, 1, streams, plain});
      if (may_stream(traffic)) ways_.push_back({most, parts, streams, Stores::streaming});
    }
    // What is past the second-level cache can come sooner if it is prefetched.
    const bool streams_stores = !small && may_stream(traffic);
    if (traffic.total() > (std::int64_t{1} << 20))
      ways_.push_back({most, parts, 4, streams_stores ? Stores::streaming : plain, true});
  }

  int ways() const override { return static_cast<int>(ways_.size()); }

  void run(int way) override { checksum_of_pass(way); }

  std::uint64_t checksum_of_pass(int number) override {
    const Way& way = ways_[number];
    if (way.parts == 1) return run_part(way, 0);
    const detail::cpu::Team team({.threads = way.threads}, way.threads);
    detail::cpu::JobQueue queue(way.parts);
    std::atomic<std::uint64_t> checksum = 0;
    team.run([&](int member) {
      std::uint64_t own = 0;
      if (way.parts == team.size()) {
        own = run_part(way, member);  // The same part each time, which its cache may still hold.
      } else {
        for (std::int64_t part = 0; queue.take(part);) own ^= run_part(way, part);
      }
      checksum ^= own;
    });
    return checksum;
  }

 private:
  struct Way {
    int threads;
    int parts;
    int streams;
    Stores stores;
    bool prefetches = false;
  };

  std::uint64_t run_part(const Way& way, std::int64_t part) const {
    using detail::cpu::share_start;
    const std::int64_t read = share_start(chunks_read(), way.parts, part);
    const std::int64_t written = share_start(chunks_written(), way.parts, part);
    return HWY_DYNAMIC_DISPATCH(run_share)(
        {in_ + read * chunk / 8, out_ + written * chunk / 8,
         share_start(chunks_read(), way.parts, part + 1) - read,
         share_start(chunks_written(), way.parts, part + 1) - written, way.streams, way.stores,
         way.prefetches});
  }

  std::uint64_t* in_;
  std::uint64_t* out_;
  std::vector<Way> ways_;
};

}  // namespace

std::unique_ptr<Ceiling> make_cpu_ceiling(const Traffic& traffic, Borrowed borrowed,
                                          std::optional<std::int64_t> threads) {
  return std::make_unique<CpuCeiling>(traffic, borrowed, threads);
}

}  // namespace flipfold::conformance
#endif
