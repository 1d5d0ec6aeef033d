// usage: custom [DEVICE]
#include <cstdio>
#include <flipfold/flipfold.hpp>
#include <string>
#include <vector>

namespace ff = flipfold;

// clang-format off
FLIPFOLD_COMMUTATIVE_REDUCTION(MeanVariance,
  struct Moments { float count, mean, squares; };
  Moments map(float x) {
    Moments one = {1, x, isinf(x) ? NAN : 0.0F};
    return one;
  }
  Moments combine(Moments a, Moments b) {
    float count = a.count + b.count, gap = b.mean - a.mean, share = b.count / count;
    float mean = isinf(a.mean) || isinf(b.mean) ? a.mean + b.mean : a.mean + gap * share;
    Moments both = {count, mean, a.squares + b.squares + gap * gap * a.count * share};
    return both;
  });

FLIPFOLD_COMMUTATIVE_REDUCTION(Bounds,
  struct Point { float x, y; };
  struct Box { Point low, high; };
  Box map(Point p) {
    Box box = {p, p};
    return box;
  }
  Box combine(Box a, Box b) {
    Box box = {{fmin(a.low.x, b.low.x), fmin(a.low.y, b.low.y)},
               {fmax(a.high.x, b.high.x), fmax(a.high.y, b.high.y)}};
    return box;
  });

FLIPFOLD_REDUCTION(Product,
  struct Matrix { int64_t a, b, c, d; };
  Matrix combine(Matrix x, Matrix y) {
    Matrix product = {x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d,
                      x.c * y.a + x.d * y.c, x.c * y.b + x.d * y.d};
    return product;
  });

FLIPFOLD_COMMUTATIVE_REDUCTION(Distance,
  float map(float x, float y) { return (x - y) * (x - y); }
  float combine(float a, float b) { return a + b; }
  FLIPFOLD_FINISH float finish(float total) { return sqrt(total); });
// clang-format on

int main(int argc, char** argv) try {
  auto device = ff::Device::open(argc > 1 ? argv[1] : "cpu");
  const std::vector<float> numbers{2, 4, 4, 4, 5, 5, 7, 9};

  auto samples = device.upload(numbers);
  MeanVariance::Moments moments = ff::reduce(MeanVariance{}, samples);
  std::printf("%.3f %.3f\n", moments.mean, moments.squares / moments.count);  // prints: 5.000 4.000
  moments = ff::reduce(MeanVariance{}, device.upload(std::vector{INFINITY, 1.0F, 2.0F}));
  std::printf("%g %g\n", moments.mean, fabs(moments.squares));  // prints: inf nan

  const std::vector<Bounds::Point> corners{{1, 5}, {-2, 3}, {0, 8}, {4, 4}, {6, 1}, {5, 2}};
  auto triangles = device.upload(ff::view(corners, {2, 3}));
  auto boxes = ff::reduce(Bounds{}, triangles, {.dims = {1}}).to_vector();
  std::printf("%g %g\n", boxes[0].low.x, boxes[1].high.y);  // prints: -2 4

  // The continued fraction of pi: the order of its terms matters.
  const std::vector<Product::Matrix> terms{{7, 1, 1, 0}, {15, 1, 1, 0}, {1, 1, 1, 0}};
  Product::Matrix pi = ff::reduce(Product{}, device.upload(terms), {.init = {{3, 1, 1, 0}}});
  std::printf("%d/%d\n", static_cast<int>(pi.a), static_cast<int>(pi.c));  // prints: 355/113

  const std::vector<ff::Float16> halves{ff::Float16(4), ff::Float16(6), ff::Float16(1),
                                        ff::Float16(2)};
  auto points = device.upload(ff::view(halves, {2, 2}));
  auto query = device.upload(std::vector{ff::Float16(1), ff::Float16(2)});
  auto distances = ff::reduce(Distance{}, ff::zip(points, query), {.dims = {1}}).to_vector();
  std::printf("%g %g\n", distances[0], distances[1]);  // prints: 5 0

  const std::vector<std::string> words{"flip", "and", "fold"};
  auto join = ff::reduction([](const std::string& a, const std::string& b) { return a + " " + b; });
  std::string sentence = ff::reduce(join, words);
  std::puts(sentence.c_str());  // prints: flip and fold
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const ff::DeviceNotFound*>(&error) != nullptr ? 77 : 1;
}
