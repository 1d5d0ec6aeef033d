#include "declaration.hpp"

#include <algorithm>
#include <set>

#include "witness.hpp"

namespace flipfold::drawn {
namespace {

using Words = std::set<std::string>;

constexpr const char* knobs = " block_size=1:1024 items_per_thread=1:16";

std::string key(const std::string& name, const Words& words) {
  std::string text = " " + name;
  for (const std::string& word : words) text += (word == *words.begin() ? "=" : ",") + word;
  return text;
}

/// All of `needed`, and about a third of `others`.
Words some(Random& random, Words needed, const Words& others) {
  for (const std::string& word : others) {
    if (random.one_in(3)) needed.insert(word);
  }
  return needed;
}

Words selection_features() { return {"skip_nan", "where", "weights", "segments", "indices"}; }

std::string dims_word(Random& random, const Draw& draw, const Witness& witness) {
  if (!witness.dims) return "omitted";
  if (draw.path == Path::whole) return "every";
  if (draw.path == Path::rows && random.one_in(2)) return "last";
  return std::array{"none", "one", "two"}.at(witness.dims->size());
}

std::string ranks(Random& random, const Witness& witness) {
  const std::int64_t rank = std::ssize(witness.shape);
  const std::int64_t kind = random.between(0, 2);
  if (kind == 0) return "";
  if (kind == 1) return " ranks=" + std::to_string(rank);
  return " ranks=1:" + std::to_string(rank + random.between(0, 3));
}

std::string options(Random& random, const Draw& draw, const Witness& witness) {
  Words needed{witness.option};
  if (!witness.init.empty()) needed.insert("init");
  if (!witness.map.empty()) needed.insert("map");
  Words words = some(
      random, needed,
      draw.op == Op::reverse ? Words{"range", "empty"} : Words{"init", "map", "keepdims", "empty"});
  if (is_statistic(draw.op)) words = some(random, words, {"correction"});
  if (words.size() > 1) words.erase("none");
  if (!words.contains("map")) return key("options", words);
  const Words maps = some(random, {"square"}, {"abs", "nonzero"});
  return key("options", words) + key("maps", maps);
}

}  // namespace

std::vector<std::string> narrow_declaration(const Draw& draw) {
  Random random(draw.declaration_seed);
  const Witness witness = witnesses(draw).front();
  std::string line = "ops=" + std::string(op_names[static_cast<int>(draw.op)]);
  line += " types=" + std::string(draw.type.name) + " results=default checks=none";
  line += key("forms", some(random, {witness.form},
                            draw.op == Op::reverse ? Words{"into", "alloc", "inplace", "shared"}
                                                   : Words{"into", "alloc", "shared"}));
  const std::string dims = dims_word(random, draw, witness);
  line += key("dims", some(random, {dims}, {"omitted", "every", "none", "one", "two", "last"}));
  line += ranks(random, witness);
  line += key("layouts", some(random, {witness.layout},
                              {"offset", "permuted", "gaps", "negative", "broadcast"}));
  line += key("out_layouts",
              some(random, {witness.out_layout}, {"offset", "permuted", "gaps", "negative"}));
  line += options(random, draw, witness);
  if (random.one_in(3) || witness.has_knobs) line += knobs;
  if (draw.has_user_operator()) line += " features=operator";
  if (draw.classes == Classes::statistics && draw.op != Op::reverse) {
    const Words features =
        some(random, {witness.features.begin(), witness.features.end()}, selection_features());
    if (!features.empty()) line += key("features", features);
  }
  return {line};
}

std::vector<std::string> library_declaration(const Draw& draw) {
  const std::string reduces =
      std::string(" results=default forms=into,alloc,shared checks=none") + knobs;
  std::string built_in =
      "ops=sum,prod,mean,min,max,minmax,argmin,argmax,any,all,count,bit_and,bit_or,bit_xor";
  if (draw.classes == Classes::statistics) {
    built_in += ",var,std,mean_var,norm,logsumexp" + key("features", selection_features());
  }
  std::vector<std::string> lines{
      std::string("ops=reverse checks=none") + knobs,
      built_in + " types=bool,i8,i16,i32,i64,u8,u16,u32,u64,f16,bf16,f32,f64" + reduces};
  if (draw.has_user_operator()) lines.push_back("ops=prod types=bytes features=operator" + reduces);
  return lines;
}

}  // namespace flipfold::drawn
