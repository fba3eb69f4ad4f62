#pragma once

#include <string_view>

// The web app, which the build bundles from web/ and embeds.
namespace mayfly::dashboard {

extern const std::string_view kPage;
extern const std::string_view kScript;
extern const std::string_view kStyles;
extern const std::string_view kIcon;

}  // namespace mayfly::dashboard
