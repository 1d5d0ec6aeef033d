#include "generators/boundaries.hpp"

#include <fmt/format.h>

#include <functional>
#include <map>
#include <numeric>

#include "cases/values.hpp"

namespace flipfold::conformance {
namespace {

/// One that a thread takes alone, one for a group, and one for many groups. None is round.
constexpr std::array<std::int64_t, 3> scales{67, 5003, 140'001};

/// Every length up to `every`, and those around the powers of two up to `most`.
Index lengths(std::int64_t every, std::int64_t most) {
  Index found(static_cast<std::size_t>(every));
  std::iota(found.begin(), found.end(), 1);
  for (std::int64_t power = 256; power <= most; power *= 2) {
    found.insert(found.end(), {power * 3 / 4, power - 1, power, power + 1});
  }
  for (std::int64_t round = 1000; round <= most; round *= 10) found.push_back(round);
  return found;
}

class Sweep {
 public:
  explicit Sweep(bool is_lean) : lean(is_lean) {}

  template <class... Parts>
  void add(fmt::format_string<Parts...> line, Parts&&... parts) {
    cases.push_back(parse_case(fmt::format(line, std::forward<Parts>(parts)...)));
  }

  /// A call on `n` elements as the whole array, as the middle one of three rows, and as the middle
  /// one of three columns. Many faults show on only one of those paths.
  void along_each_path(std::string_view call, std::int64_t n, std::string_view rest,
                       const std::vector<Plant>& plants = {}) {
    const auto planted = [&](std::int64_t start, std::int64_t step) {
      for (const Plant& plant : plants)
        cases.back().plants.push_back({start + step * plant.position, plant.literal});
    };
    add("{}[{}] {}", call, n, rest);
    planted(0, 1);
    add("{}[3,{}] dims=1 {}", call, n, rest);
    planted(n, 1);
    if (lean) return;
    add("{}[{},3] dims=0 {}", call, n, rest);
    planted(1, 3);
  }

  /// All of them, or the first if the sweep is lean.
  template <class T>
  std::vector<T> some(std::initializer_list<T> all) const {
    return lean ? std::vector<T>{*all.begin()} : std::vector<T>(all);
  }

  /// Each place of a short row, and the ends and the middle of longer ones.
  void with_needle(std::string_view call, const char* hay, const char* needle) {
    for (const std::int64_t n : scales) {
      Index places{0, 1, n / 2, n - 2, n - 1};
      if (n == scales[0]) places = lengths(n - 1, 0);
      for (const std::int64_t place : places)
        along_each_path(call, n, fmt::format("data={}", hay), {{place, needle}});
    }
  }

  bool lean;
  std::vector<Case> cases;
};

void sizes(Sweep& s) {
  for (const std::int64_t n : lengths(130, 1 << 20)) {
    s.add("reverse f32[{}]", n);
    s.add("sum i32[{}] values=whole", n);
    if (n > 1 << 17) continue;
    s.add("max f32[{}] data=0 plant={}:1", n, n - 1);
    s.add("sum i32[3,{}] dims=1 values=whole", n);
    if (s.lean) continue;
    s.add("argmax f32[{}] data=0 plant={}:1", n, n - 1);
    s.add("sum f32[{},3] dims=0 values=whole", n);
    s.add("sum f32[2,{}] dims=0 values=whole", n);
    s.add("sum i32[{},1] dims=1 values=whole", n);
    s.add("reverse u8[3,{}] dims=1", n);
    s.add("reverse i16[{},3] dims=0", n);
  }
}

void in_place(Sweep& s) {
  for (const char* const type : s.some({"f32", "u8"})) {
    for (const std::int64_t n : lengths(260, 1 << 16)) {
      s.add("reverse {}[{}] inplace", type, n);
      if (!s.lean) s.add("reverse {}[3,{}] dims={} inplace", type, n, n % 3 == 0 ? "1" : "0,1");
      if (!s.lean && n < 1000) s.add("reverse {}[3,5,{}] dims=0,2 inplace", type, n);
    }
  }
}

void starts(Sweep& s) {
  for (std::int64_t offset = 1; offset < 16; ++offset) {
    for (const std::int64_t n : {64, 8192}) {
      for (const char* const call : s.some({"sum f32", "reverse f32", "reverse u8"})) {
        s.along_each_path(call, n, fmt::format("values=whole offset={}", offset));
      }
      if (!s.lean) s.add("reverse f32[{}] out_offset={}", n, offset);
    }
  }
}

void strides(Sweep& s) {
  for (const std::int64_t n : scales) {
    for (const char* const call : s.some({"sum f32", "reverse f32"})) {
      for (const std::int64_t step : {2, -1, 0}) {
        s.add("{}[{}] strides={} values=whole", call, n, step);
        s.add("{}[3,{}] dims=1 strides={},{} values=whole", call, n, 2 * n + 1, step);
      }
      s.add("{}[3,{}] dims=1 strides=1,3 values=whole", call, n);
    }
    if (!s.lean) s.add("reverse f32[{}] out_strides=2", n);
    if (!s.lean) s.add("sum f32[3,{}] dims=0 out_strides=-2 values=whole", n);
  }
}

/// Each set of dims of each shape; or, if the sweep is lean, every other dim.
void dim_sets(Sweep& s, const char* call, const std::vector<Index>& shapes) {
  for (const Index& shape : shapes) {
    const unsigned all = (1U << shape.size()) - 1;
    for (unsigned set = 1; set <= all; ++set) {
      const bool alternates =
          set == (0x55U & all) || (!s.lean && (set == (0xaaU & all) || set == all));
      if (!alternates && (s.lean || shape.size() > 4)) continue;
      Index dims;
      for (std::int64_t d = 0; d < std::ssize(shape); ++d) {
        if ((set >> d & 1U) != 0) dims.push_back(d);
      }
      s.add("{}[{}] dims={} values={}", call, fmt::join(shape, ","), fmt::join(dims, ","),
            call[0] == 'r' ? "random" : "whole");
    }
  }
}

void ranks(Sweep& s) {
  for (const char* const call : {"reverse f32", "sum i32"}) {
    dim_sets(s, call,
             s.some<Index>({{2, 3, 2, 3, 2, 3, 2, 3},
                            {3, 2, 3, 2, 3},
                            {7, 6, 5, 6, 7},
                            {4, 5, 3, 5, 4, 3},
                            {3, 2, 3, 4, 3, 2, 5}}));
  }
}

void ranges(Sweep& s) {
  for (const std::int64_t n : scales) {
    for (const char* const form : s.some({"", "inplace"})) {
      for (const Range range :
           {Range(0, n / 3), Range(n / 5, n / 2), Range(n / 3, n), Range(1, n - 1)}) {
        s.along_each_path("reverse f32", n,
                          fmt::format("range={}:{} {}", range.start, range.stop, form));
      }
    }
  }
}

void ties(Sweep& s) {
  for (const std::int64_t n : scales) {
    for (const std::int64_t first : {std::int64_t{1}, std::int64_t{7}, n / 3}) {
      for (const std::int64_t second : {first + 1, first + 29, n / 2, n - 1}) {
        s.along_each_path("argmax f32", n, "data=0", {{first, "1"}, {second, "1"}});
      }
    }
    s.along_each_path("argmax f32", n, "data=-inf");
    s.add("argmax f32[3,{}] strides=1,3", n);
    if (!s.lean) s.along_each_path("argmin i32", n, "values=ties");
    if (!s.lean) s.add("argmax f32[2,3,{}] dims=1,2 strides={},1,3", n, 3 * n);
  }
}

void knob_values(Sweep& s) {
  for (const std::int64_t block : {1, 3, 33, 48, 1024}) {
    for (const std::int64_t items : s.some<std::int64_t>({1, 3})) {
      const std::string rest =
          fmt::format("values=whole block_size={} items_per_thread={}", block, items);
      for (const std::int64_t n :
           {block / 2 + 1, block, 4 * block * items + 1, std::int64_t{5003}}) {
        if (s.lean && n != 5003) continue;
        s.add("sum i32[{}] {}", n, rest);
        if (!s.lean) s.add("sum i32[3,{}] dims=1 {}", n, rest);
        if (!s.lean) s.add("reverse f32[{}] {}", n, rest);
      }
    }
  }
}

void empties(Sweep& s, const char* call) {
  for (const char* const shape : {"[0]", "[0,5003]", "[5003,0]", "[0,5003] dims=0",
                                  "[0,5003] dims=1", "[5003,0] dims=0", "[5003,0] dims=1"})
    s.add("{}{}", call, shape);
}

/// The same call at each scale and on each path.
std::function<void(Sweep&)> at_scales(
    std::initializer_list<std::pair<const char*, const char*>> calls) {
  return [all = std::vector(calls)](Sweep& s) {
    for (std::size_t i = 0; i < (s.lean ? 1 : all.size()); ++i) {
      for (const std::int64_t n : scales) s.along_each_path(all[i].first, n, all[i].second);
    }
  };
}

void extremes(Sweep& s) {
  at_scales({{"max f32", "values=negative"},
             {"max f32", "data=-inf"},
             {"min f32", "data=inf"},
             {"min i32", "values=positive"},
             {"max i32", "values=negative"}})(s);
  for (const char* const call : s.some({"min i8", "min i16"})) s.with_needle(call, "1", "-1");
}

/// The total fits an f16, and those of its two halves do not.
void halves(Sweep& s) {
  for (const std::int64_t n : scales) {
    s.along_each_path("sum f16", n, "data=0",
                      {{0, "60000"}, {1, "60000"}, {n - 2, "-60000"}, {n - 1, "-59904"}});
    if (!s.lean) s.along_each_path("sum bf16", n, "data=1");
  }
}

void zeros(Sweep& s) {
  s.with_needle("min f32", "0", "-0");
  if (!s.lean) s.with_needle("max f32", "-0", "0");
}

void overlaps(Sweep& s) {
  for (const std::int64_t n : scales) {
    for (const char* const shift : {"", "offset=1", "out_offset=1", "out_offset=40"}) {
      s.add("reverse f32[{}] shared {}", n, shift);
      if (!s.lean) s.add("reverse f32[{},3] dims=1 shared {}", n, shift);
    }
  }
}

void dim_numbers(Sweep& s) {
  for (const char* const call : s.some({"sum i32", "reverse f32"})) {
    for (const char* const dims : {"-1", "-2", "-1,0", "2,-3", "0,-1,-2"})
      s.add("{}[17,19,23] dims={} values=whole", call, dims);
  }
}

/// Each needle decides the sum alone, and lies in another lane, thread and group than the others.
void exact_needles(Sweep& s) {
  for (const std::int64_t n : scales) {
    const auto plant = [&](const char* call, const char* hay, std::array<const char*, 4> needles) {
      s.along_each_path(
          call, n, fmt::format("exact data={}", hay),
          {{0, needles[0]}, {n / 3, needles[1]}, {n / 2, needles[2]}, {n - 1, needles[3]}});
    };
    plant("sum f32", "0.1", {"3e38", "1e20", "-1e20", "-3e38"});
    if (s.lean) continue;
    plant("sum f32", "0", {"16777216", "1", "1e-45", "0"});
    plant("sum f64", "0.1", {"1.7e308", "1.7e308", "-1.7e308", "-1.7e308"});
    plant("sum f64", "0", {"9007199254740994", "1", "-5e-324", "0"});
    plant("sum bf16", "1", {"3e38", "1e20", "-1e20", "-3e38"});
  }
}

/// Few rows and many, of each length at which a kernel may take a row in another way.
void batches(Sweep& s) {
  for (const char* const call : s.some({"sum f32", "var f32", "logsumexp f32", "mean f64"})) {
    for (const std::int64_t n : s.some<std::int64_t>({5003, 3, 4, 13, 33, 100, 2049, 20'001})) {
      for (const std::int64_t rows : {2, 5, 67}) {
        s.add("{}[{},{}] dims=1 batch_invariant", call, rows, n);
        if (!s.lean) s.add("{}[{},{}] dims=0 offset=1 batch_invariant", call, n, rows);
      }
    }
    for (const std::int64_t rows : s.some<std::int64_t>({3, 9}))
      s.add("{}[{},151936] dims=1 batch_invariant", call, rows);
  }
  // Short rows and segments often have kernels of their own, and few of their sums show an order.
  for (const std::int64_t rows : {65, 67, 69}) {
    s.add("sum f32[{},20] dims=1 batch_invariant", rows);
    s.add("sum f32[{0}] segments=0,{0}/{1} batch_invariant", 20 * rows, rows);
  }
}

void value_sizes(Sweep& s) {
  for (const int size : {1, 3, 6, 12, 88}) {
    s.add("prod bytes{}[5003] operator=affine", size);
    if (!s.lean) s.add("prod bytes{}[3,5003] dims=1 operator=tally", size);
    if (!s.lean) s.add("prod bytes{}[1,33] dims=1 operator=affine group=33", size);
  }
  s.add("prod bytes88[3,5003] dims=1 operator=affine block_size=1024");
}

/// Enough rows for the last work-item to store one that is not the last.
void reused_scratch(Sweep& s) {
  for (const std::int64_t size : s.some<std::int64_t>({40, 3, 96})) {
    for (const std::int64_t terms : {size, 2 * size + 1})
      s.add("prod bytes12[{},{}] dims=1 operator=affine group={}", size + 1, terms, size);
  }
}

}  // namespace

std::vector<Case> boundary_cases(std::string_view clause, bool lean) {
  static const std::map<std::string_view, std::function<void(Sweep&)>> table{
      {"view.strides", strides},
      {"view.start", starts},
      {"view.rank", ranks},
      {"view.size", sizes},
      {"dims.numbering", dim_numbers},
      {"dims.none",
       [](Sweep& s) {
         for (const char* const call : s.some({"sum i32", "reverse f32"}))
           s.add("{}[67,71] dims=none values=whole", call);
       }},
      {"destination.overlap", overlaps},
      {"reverse.dims",
       [](Sweep& s) { dim_sets(s, "reverse f32", {{3, 4, 5}, {33, 35, 37}, {5, 6, 7, 9}}); }},
      {"reverse.bits", at_scales({{"reverse f32", "values=bits"},
                                  {"reverse f64", "values=special"},
                                  {"reverse f16", "values=bits"}})},
      {"reverse.inplace", in_place},
      {"reverse.range", ranges},
      {"reverse.empty", [](Sweep& s) { empties(s, "reverse f32"); }},
      {"reduce.half", halves},
      {"reduce.map", at_scales({{"sum f32", "map=square values=whole"},
                                {"max f32", "map=abs"},
                                {"min f32", "map=abs values=negative"}})},
      {"reduce.init", at_scales({{"sum i32", "init=100 values=whole"},
                                 {"sum f32", "init=-3 values=whole"},
                                 {"bit_xor i32", "init=5"}})},
      {"reduce.sum",
       [](Sweep& s) { dim_sets(s, "sum i32", {{3, 4, 5}, {33, 35, 37}, {5, 6, 7, 9}}); }},
      {"reduce.integer.wrap", at_scales({{"sum i32", "values=positive"}, {"sum u8", "data=255"}})},
      {"reduce.extreme", extremes},
      {"reduce.extreme.nan",
       [](Sweep& s) {
         for (const char* const call : s.some({"max f32", "min f32"}))
           s.with_needle(call, "1", "nan");
       }},
      {"reduce.extreme.zero", zeros},
      {"reduce.arg", ties},
      {"reduce.bits", at_scales({{"bit_and i32", "data=-1"}, {"bit_or u8", "data=0"}})},
      {"reduce.empty", [](Sweep& s) { empties(s, "sum f32"); }},
      {"reduce.sum.zero", at_scales({{"sum f32", "data=-0"}})},
      {"float.sum.bound", at_scales({{"sum f32", "data=0.1"}})},
      {"knobs.result", knob_values},
      {"call.repeatable", at_scales({{"sum f32", "twice"}})},
      {"call.batch_invariant", batches},
      {"exact.rounding", exact_needles},
      {"custom.order", at_scales({{"prod bytes12", "operator=affine"}})},
      {"custom.size", value_sizes},
      {"group.scratch", reused_scratch},
  };
  Sweep sweep(lean);
  if (const auto found = table.find(clause); found != table.end()) found->second(sweep);
  return sweep.cases;
}

std::vector<Case> large_cases(std::string_view clause, std::uint64_t seed) {
  Sweep s(false);
  std::uint64_t drawn = 0;
  // Up to an eighth above `least`, and odd.
  const auto above = [&](std::int64_t least) {
    return (least + static_cast<std::int64_t>(random_word(seed, drawn++) % (least / 8))) | 1;
  };
  constexpr std::int64_t million = 1 << 20;
  if (clause == "view.size") {
    s.add("reverse f32[{}]", above(20 * million));
    s.add("reverse u8[{},2] dims=1 inplace", above(17 * million));
    s.add("sum i32[{}] data=1,-2,3,5,-7,11,13", above(32 * million));
    s.add("max u8[{},2] dims=1 data=1,2,3,4,5,6,7", above(17 * million));
    const std::int64_t n = above(20 * million);
    s.add("argmax f32[{}] data=0 plant={}:1", n, n - 2);
  }
  if (clause == "float.sum.bound") {
    s.add("sum f32[{}] data=1", above(64 * million));
    s.add("sum f32[{},2] dims=0 data=1", above(18 * million));
  }
  return s.cases;
}

std::vector<Case> huge_cases(std::string_view clause) {
  Sweep s(false);
  if (clause != "view.size") return {};
  // A period of 7 divides no power of two, so an index that wraps finds another value.
  constexpr const char* cycle = "data=1,2,3,4,5,6,7";
  for (const std::int64_t edge : {std::int64_t{1} << 31, std::int64_t{1} << 32}) {
    s.add("sum f32[{}] data=0 plant={}:1", edge / 4 + 9, edge / 4 + 8);
    s.add("reverse f32[{}] inplace {}", edge / 4 + 9, cycle);
    s.add("sum u8[{}] {}", edge - 1, cycle);
    s.add("sum u8[{}] {}", edge + 9, cycle);
    s.add("max u8[3,{}] dims=1 data=0 plant={}:1", edge / 3 + 9, edge + 20);
    s.add("argmax u8[{}] data=0 plant={}:1", edge + 9, edge + 7);
    s.add("reverse u8[{}] inplace {}", edge + 9, cycle);
  }
  return s.cases;
}

}  // namespace flipfold::conformance
