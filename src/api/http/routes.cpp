#include "api/http/routes.h"

#include <array>

namespace mayfly::http {
namespace {

using Segments = std::span<const std::string_view>;

// A path split at its slashes before any decoding. The last segment takes what does not fit.
class SplitPath {
 public:
  explicit SplitPath(std::string_view path) {
    for (std::size_t slash = path.find('/'); slash != path.npos && count_ + 1 < segments_.size();
         slash = path.find('/')) {
      segments_[count_++] = path.substr(0, slash);
      path.remove_prefix(slash + 1);
    }
    segments_[count_++] = path;
  }

  Segments segments() const { return {segments_.data(), count_}; }

 private:
  std::array<std::string_view, Routes::kMostSegments> segments_;
  std::size_t count_ = 0;
};

constexpr std::string_view kRest = "...}";

bool matches(Segments pattern, Segments path) {
  // Patterns share their starts.
  for (std::size_t index = pattern.size(); index-- > 0;) {
    if (!pattern[index].starts_with('{') && pattern[index] != path[index]) return false;
  }
  return true;
}

void collect(Segments pattern, Segments path, std::vector<Field>& parameters) {
  for (std::size_t index = 0; index < pattern.size(); ++index) {
    const std::string_view part = pattern[index];
    if (!part.starts_with('{')) continue;
    if (part.ends_with(kRest)) {
      const std::string_view rest(path[index].begin(), path.back().end());
      parameters.push_back({part.substr(1, part.size() - 1 - kRest.size()), rest});
    } else {
      parameters.push_back({part.substr(1, part.size() - 2), path[index]});
    }
  }
}

}  // namespace

void Routes::add(Route route) {
  const SplitPath pattern(route.pattern);
  segments_.emplace_back(pattern.segments().begin(), pattern.segments().end());
  const std::size_t least = pattern.segments().size();
  const std::size_t most = route.pattern.ends_with(kRest) ? kMostSegments : least;
  for (std::size_t size = least; size <= most; ++size) {
    candidates_[static_cast<std::size_t>(route.method)][size].push_back(routes_.size());
  }
  routes_.push_back(std::move(route));
}

const Route* Routes::find(Method method, std::string_view path,
                          std::vector<Field>& parameters) const {
  const SplitPath split(path);
  for (const std::size_t index :
       candidates_[static_cast<std::size_t>(method)][split.segments().size()]) {
    if (!matches(segments_[index], split.segments())) continue;
    collect(segments_[index], split.segments(), parameters);
    return &routes_[index];
  }
  return nullptr;
}

std::string Routes::methods_for(std::string_view path) const {
  std::string methods;
  std::vector<Field> ignored;
  using enum Method;
  for (const Method method : {Get, Post, Put, Patch, Delete}) {
    if (find(method, path, ignored) == nullptr) continue;
    methods.append(methods.empty() ? "" : ", ").append(name_of(method));
    if (method == Get) methods += ", HEAD";
  }
  return methods;
}

}  // namespace mayfly::http
