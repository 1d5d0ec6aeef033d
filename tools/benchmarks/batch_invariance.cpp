#include <fmt/format.h>

#include <cmath>

#include "benchmarks.hpp"
#include "judge/judge.hpp"
#include "parity/case_list.hpp"
#include "targets/device_target.hpp"

namespace flipfold::benchmarks {
namespace {

using namespace conformance;  // NOLINT(google-build-using-namespace)

/// The workloads, and the shapes of a model that is served to few or to many.
std::vector<std::string> case_lines() {
  std::vector<std::string> lines = default_case_lines();
  lines.insert(
      lines.end(),
      {"sum f32[1,151936] dims=1", "sum f32[64,151936] dims=1", "sum f32[87381,768] dims=1",
       "sum f32[16384,4096] dims=1", "sum f16[2672,50257] dims=1", "sum f16[1342177,100] dims=1",
       "sum f32[3947580,17] dims=1", "mean f16[256,2048,7,7] dims=2,3", "sum f32[65536] threads=1",
       "sum f32[128,768] dims=1 threads=1", "sum f16[64,4096] dims=1 threads=1",
       "sum f32[2048,32] dims=1 threads=1", "sum f32[32768,3] dims=1 threads=1",
       "mean f32[2,1024,7,7] dims=2,3 threads=1"});
  return lines;
}

/// The option's time over the default's.
double measure(const Device& device, Case c) {
  Memory before = make_memory(c);
  std::array buffers{device.upload(before.buffers[0]), device.upload(before.buffers[1])};
  const auto view = [&](const Place& place) { return view_of(buffers[place.buffer], place); };
  BoundCase plain(c, before, view);
  c.batch_invariant = true;
  BoundCase invariant(c, before, view);

  invariant.call();
  Memory after = before;
  read_bytes(after.buffers[1].data(), buffers[1].view());
  const std::array conventions{Convention()};
  if (compare_by_the_spec(c, before, after, conventions).wrong) throw Error("a result is wrong");
  const std::vector<double> t = race(device, {[&] { plain.call(); }, [&] { invariant.call(); }});
  c.batch_invariant = false;
  fmt::print("{:<76}{:>10.4f} ms{:>8.2f}x\n", to_string(c), 1e3 * t[0], t[1] / t[0]);
  return t[1] / t[0];
}

}  // namespace

void batch_invariance(const Device& device) {
  for (const bool rows : {true, false}) {
    fmt::print("\n{:<76}{:>13}{:>9}\n", rows ? "rows" : "other layouts", "default", "option");
    double logs = 0;
    int count = 0;
    for (const std::string& line : case_lines()) {
      const Case c = parse_case(line);
      const bool is_row = path_of(c) <= Path::rows && c.segments.empty();
      if (!c.op || !is_float(c.element.dtype) || is_row != rows ||
          detail::facts(detail::facts(*c.op).combine).method != detail::Method::arithmetic)
        continue;
      logs += std::log(measure(device, c));
      ++count;
    }
    fmt::print("{:<89}{:>8.2f}x\n", "geometric mean", std::exp(logs / count));
  }
}

}  // namespace flipfold::benchmarks
