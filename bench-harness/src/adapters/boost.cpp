// Boost.Bloom behind a C interface. The per-key loops are here, so that Boost's calls inline.

#if !__has_include(<boost/bloom.hpp>)
#error "Boost.Bloom's headers were not found: install Boost 1.90 or later, or set BOOST_INCLUDE_DIR"
#endif

#include <boost/bloom.hpp>
#include <boost/version.hpp>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

namespace {

struct Bytes {
  const char* data;
  std::size_t size;
};

// Boost's default hashing of each type, in one hasher so that one filter takes both.
struct Hash {
  using is_transparent = void;
  using is_avalanching = std::true_type;
  std::size_t operator()(std::uint64_t key) const { return boost::bloom::detail::mulx64(key); }
  std::size_t operator()(Bytes key) const {
    return boost::hash<std::string_view>()({key.data, key.size});
  }
};

struct Keys {
  const void* first;
  std::size_t count;
  bool are_bytes;
};

struct AnyFilter {
  std::string layout;
  virtual ~AnyFilter() = default;
  virtual void insert(Keys keys, bool bulk) = 0;
  virtual void lookup(Keys keys, bool bulk, bool* answers) const = 0;
  virtual void clear() = 0;
  virtual std::size_t bits() const = 0;
};

template <class Body>
void with_range(Keys keys, Body body) {
  if (keys.are_bytes) {
    auto first = static_cast<const Bytes*>(keys.first);
    body(first, first + keys.count);
  } else {
    auto first = static_cast<const std::uint64_t*>(keys.first);
    body(first, first + keys.count);
  }
}

template <class Bloom>
struct Filter final : AnyFilter {
  Bloom bloom;

  Filter(std::size_t capacity, double fpr) : bloom(capacity, fpr) {
    layout = "k=" + std::to_string(Bloom::k * Bloom::subfilter::k);
    if (Bloom::subfilter::k > 1 && Bloom::stride == 1) layout += " stride 1";
  }

  void insert(Keys keys, bool bulk) override {
    with_range(keys, [&](auto first, auto last) {
      if (bulk) return bloom.insert(first, last);
      while (first != last) bloom.insert(*first++);
    });
  }

  void lookup(Keys keys, bool bulk, bool* answers) const override {
    with_range(keys, [&](auto first, auto last) {
      bool* __restrict next = answers;
      if (bulk) return bloom.may_contain(first, last, [&](auto&, bool found) { *next++ = found; });
      while (first != last) *next++ = bloom.may_contain(*first++);
    });
  }

  void clear() override { bloom.clear(); }
  std::size_t bits() const override { return bloom.capacity(); }
};

// k is a template argument in Boost, so a few are compiled and the smallest filter is taken.
template <class Bloom, class... Others>
AnyFilter* smallest(std::size_t capacity, double fpr) {
  if constexpr (sizeof...(Others) > 0) {
    auto bits = Bloom::capacity_for(capacity, fpr);
    if (((Others::capacity_for(capacity, fpr) < bits) || ...)) return smallest<Others...>(capacity, fpr);
  }
  return new Filter<Bloom>(capacity, fpr);
}

template <std::size_t K>
using Classic = boost::bloom::filter<std::uint64_t, K, boost::bloom::block<unsigned char, 1>, 0, Hash>;
template <std::size_t K, std::size_t Stride>
using Blocked = boost::bloom::filter<std::uint64_t, 1, boost::bloom::fast_multiblock32<K>, Stride, Hash>;

}  // namespace

extern "C" {

unsigned boost_bloom_version() { return BOOST_VERSION; }

void* boost_bloom_new(bool blocked, std::size_t capacity, double fpr) try {
  // The k are from the table in Boost's "Choosing a Filter Configuration", which also recommends
  // overlapping blocks at 1e-4. From 1% up they would save little, and aligned blocks are faster.
  if (blocked && fpr >= 0.01) return smallest<Blocked<4, 0>, Blocked<6, 0>, Blocked<8, 0>>(capacity, fpr);
  if (blocked) {
    return smallest<Blocked<8, 1>, Blocked<10, 1>, Blocked<14, 1>, Blocked<16, 1>, Blocked<20, 1>>(capacity, fpr);
  }
  return smallest<Classic<3>, Classic<7>, Classic<10>, Classic<13>, Classic<17>, Classic<20>, Classic<30>>(capacity, fpr);
} catch (const std::exception&) {
  return nullptr;
}

void boost_bloom_free(void* filter) { delete static_cast<AnyFilter*>(filter); }
void boost_bloom_clear(void* filter) { static_cast<AnyFilter*>(filter)->clear(); }
std::size_t boost_bloom_bits(void* filter) { return static_cast<AnyFilter*>(filter)->bits(); }
const char* boost_bloom_layout(void* filter) { return static_cast<AnyFilter*>(filter)->layout.c_str(); }

void boost_bloom_insert(void* filter, const void* keys, std::size_t count, bool are_bytes, bool bulk) {
  static_cast<AnyFilter*>(filter)->insert({keys, count, are_bytes}, bulk);
}

void boost_bloom_lookup(void* filter, const void* keys, std::size_t count, bool are_bytes, bool bulk,
                        bool* answers) {
  static_cast<AnyFilter*>(filter)->lookup({keys, count, are_bytes}, bulk, answers);
}
}
