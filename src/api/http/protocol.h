#pragma once

#include "api/http/exchange.h"
#include "api/http/routes.h"
#include "api/http/wire.h"
#include "net/protocol.h"
#include "policy/session.h"

namespace mayfly::http {

// Serves the requests of one connection, one at a time and in order.
class Protocol final : public net::Protocol {
 public:
  Protocol(net::Connection& connection, const Routes& routes, policy::Context context);

  Task<> receive() override;
  void abandon() override;
  void refuse(net::Refusal refusal, std::string_view message) override;
  bool permitted() override;
  std::size_t held() const override;

 private:
  enum class State : std::uint8_t {
    Reading,
    Skipping,  // the response is out: what is left of the request is of no use
    Running,
  };

  RequestReader::Step read();
  void on_head();
  Task<> run();
  Task<> finish_after(Task<> handler);
  void respond(bool last);
  void finish();

  net::Connection& connection_;
  const Routes& routes_;
  policy::Context context_;
  policy::Session session_;
  Exchange exchange_;
  RequestReader reader_;
  State state_ = State::Reading;
};

}  // namespace mayfly::http
