#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/json_writer.h"
#include "base/status.h"
#include "base/text.h"
#include "base/time.h"
#include "engine/piece_id.h"

// Records as JSON, for the store and for the API. A record lists its fields once:
//
//   static void fields(auto& self, auto field) { field("name", self.name); }
//
// An enum travels by name, from `Names<E>::all()`. An unsigned 64-bit number travels as a string,
// since JavaScript would round it. An empty optional is left out.
namespace mayfly::observe {

template <class T>
using ByName = std::map<std::string, T, std::less<>>;

template <class Enum>
struct Names;

template <>
struct Names<Status> {
  static std::span<const std::string_view> all();
};

template <>
struct Names<engine::Kind> {
  static std::span<const std::string_view> all();
};

template <class Enum>
std::string_view text_of(Enum value) {
  return Names<Enum>::all()[static_cast<std::size_t>(value)];
}

template <class Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const auto names = Names<Enum>::all();
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

template <class T>
concept Optional = requires(T value) { value.has_value(); };

template <class T>
void write(json::Writer& out, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out.boolean(value);
  } else if constexpr (std::is_same_v<T, std::uint64_t>) {
    out.string(std::to_string(value));
  } else if constexpr (std::is_integral_v<T>) {
    out.integer(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    out.number(value);
  } else if constexpr (std::is_enum_v<T>) {
    out.string(text_of(value));
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    out.string(value);
  } else if constexpr (Optional<T>) {
    value ? write(out, *value) : void(out.null());
  } else if constexpr (requires { typename T::mapped_type; }) {
    out.object();
    for (const auto& [name, member] : value) write(out.key(name), member);
    out.end_object();
  } else if constexpr (requires { value.begin(); }) {
    out.array();
    for (const auto& element : value) write(out, element);
    out.end_array();
  } else {
    out.object();
    T::fields(value, [&]<class Member>(std::string_view name, const Member& member) {
      if constexpr (Optional<Member>) {
        if (!member) return;
      }
      write(out.key(name), member);
    });
    out.end_object();
  }
}

template <class T>
std::string to_json(const T& value) {
  Buffer text;
  json::Writer out(text);
  write(out, value);
  return std::string(text.view());
}

// Fills records from JSON. Fields that are left out keep their defaults.
class DocumentReader {
 public:
  // What a client sends has no unknown field. What a newer server stored may.
  enum class Unknown : std::uint8_t { Refuse, Skip };

  explicit DocumentReader(Unknown unknown) : unknown_(unknown) {}

  // The first thing that was wrong, naming its field. Empty if nothing was.
  const std::string& problem() const { return problem_; }

  template <class T>
  void read(std::string_view name, std::string_view text, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = text == "true";
      if (!value && text != "false") fail(name, "true or false");
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      const auto number = read_unsigned(json::read_string(text, arena_).value_or(text));
      number ? void(value = *number) : fail(name, "a whole number from 0");
    } else if constexpr (std::is_integral_v<T>) {
      const auto number = json::read_number(text);
      const bool whole = number && std::abs(*number) < 9e18 && std::trunc(*number) == *number;
      whole ? void(value = static_cast<T>(*number)) : fail(name, "a whole number");
    } else if constexpr (std::is_floating_point_v<T>) {
      const auto number = json::read_number(text);
      number ? void(value = *number) : fail(name, "a number");
    } else if constexpr (std::is_enum_v<T>) {
      const auto found = enum_named<T>(json::read_string(text, arena_).value_or(""));
      found ? void(value = *found) : fail(name, one_of(Names<T>::all()));
    } else if constexpr (std::is_same_v<T, std::string>) {
      const auto string = json::read_string(text, arena_);
      string ? void(value = *string) : fail(name, "a string");
    } else if constexpr (Optional<T>) {
      text == "null" ? value.reset() : read(name, text, value.emplace());
    } else if constexpr (requires { typename T::mapped_type; }) {
      members(name, text, [&](std::string_view key, std::string_view member) {
        read(key, member, value[std::string(key)]);
      });
    } else if constexpr (requires { value.emplace_back(); }) {
      const auto add = [&](std::string_view element) { read(name, element, value.emplace_back()); };
      if (!json::for_each_element(text, add).empty()) fail(name, "an array");
    } else {
      members(name, text, [&](std::string_view key, std::string_view member) {
        bool known = false;
        T::fields(value, [&](std::string_view field, auto& target) {
          if (field != key) return;
          known = true;
          read(key, member, target);
        });
        if (!known) unknown_field(key);
      });
    }
  }

 private:
  static std::string one_of(std::span<const std::string_view> names);
  void members(std::string_view name, std::string_view text,
               const std::function<void(std::string_view, std::string_view)>& visit);
  void fail(std::string_view name, std::string_view expected);
  void unknown_field(std::string_view name);

  Unknown unknown_;
  Arena arena_;
  std::string problem_;
};

template <class T>
Expected<T> from_json(std::string_view text,
                      DocumentReader::Unknown unknown = DocumentReader::Unknown::Refuse) {
  T value;
  DocumentReader reader(unknown);
  reader.read("the body", text, value);
  if (!reader.problem().empty()) return invalid(reader.problem());
  return value;
}

}  // namespace mayfly::observe
