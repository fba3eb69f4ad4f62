#include <string>

#include "api/http/wire.h"
#include "api/replies.h"
#include "fuzz/http_site.h"

namespace mayfly::testing {

// The input is what a connection receives. A query that ends in @ gets the last page token there.
void fuzz(std::string_view input) {
  using Step = http::RequestReader::Step;
  HttpSite site;
  http::Exchange& exchange = site.exchange;
  http::RequestReader reader(exchange.request, exchange.arena);
  std::string token;
  while (reader.read(input) == Step::Head) {
    std::string query(reader.framing().query);
    if (query.ends_with('@')) query.replace(query.size() - 1, 1, token);
    const bool admitted = site.admit(query);
    if (admitted) reader.allow_large_body();
    if (reader.read(input) != Step::Whole) return;
    if (admitted) site.handle();
    site.check_response();
    Buffer sent;
    http::append_response(sent, exchange.response, reader.framing(), false);
    if (exchange.response.body.view().find("nextPageToken") != std::string::npos) {
      token = member(exchange.response.body.view(), "nextPageToken");
    }
    reader.next();
    exchange.arena.clear();
  }
}

}  // namespace mayfly::testing
