#include <gtest/gtest.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <cstdio>
#include <filesystem>

#include "net/line_server.h"
#include "net/tls.h"

namespace mayfly::net {
namespace {

using Side = TlsContext::Side;

// A self-signed certificate for localhost, with its key, in one file.
class Certificate {
 public:
  Certificate() : path(std::filesystem::temp_directory_path() / "mayfly-XXXXXX") {
    ::close(mkstemp(path.data()));
    renew();
  }
  ~Certificate() { std::filesystem::remove(path); }

  void renew() const {
    const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
        EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free);
    const std::unique_ptr<X509, void (*)(X509*)> owned(X509_new(), X509_free);
    X509* const certificate = owned.get();
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>("localhost"), -1, -1, 0);
    X509_set_issuer_name(certificate, X509_get_subject_name(certificate));
    X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key.get());
    X509_sign(certificate, key.get(), nullptr);
    FILE* const file = std::fopen(path.c_str(), "w");
    PEM_write_X509(file, certificate);
    PEM_write_PrivateKey(file, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
    std::fclose(file);
  }

  std::unique_ptr<TlsContext> server() const {
    return *TlsContext::load(Side::Server, {path, path});
  }
  std::unique_ptr<TlsContext> client() const {
    return *TlsContext::load(Side::Client, {.authorities = path});
  }

  std::string path;
};

struct Outcome {
  std::string received;
  std::string reason;
};

// Dials, sends `request` and collects all that comes until the connection closes.
Outcome exchange(const Address& address, const TlsContext* tls, std::string_view request) {
  class Collector : public Protocol {
   public:
    Collector(Connection& connection, Outcome& outcome)
        : connection_(connection), outcome_(outcome) {}

    Task<> receive() override {
      outcome_.received += connection_.input().view();
      connection_.input().clear();
      return {};
    }
    void closed(std::string_view reason) override {
      outcome_.reason = reason;
      connection_.loop().stop();
    }

   private:
    Connection& connection_;
    Outcome& outcome_;
  };

  Outcome outcome;
  Loop loop;
  const auto make = [&](Connection& made) { return std::make_unique<Collector>(made, outcome); };
  Connection::dial(loop, address, tls, make).output().append(request);
  loop.run();
  return outcome;
}

const std::string kLongTalk = "key\n" + repeated(std::string(999, 'x') + "\n", 6000) + "quit\n";

TEST(Dial, SendsWhatWasWrittenBeforeItConnected) {
  const LineServer server;
  const Outcome outcome = exchange({"localhost", server.port()}, nullptr, kLongTalk);
  EXPECT_TRUE(outcome.received == kLongTalk);
  EXPECT_EQ(outcome.reason, "closed by the peer");
}

TEST(Dial, SaysWhyItCouldNotConnect) {
  // Bound, so that the port stays this test's, but not listening.
  const int held = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(held, reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(held, reinterpret_cast<sockaddr*>(&address), &size);
  EXPECT_EQ(exchange({"127.0.0.1", ntohs(address.sin_port)}, nullptr, "x").reason,
            "Connection refused");
  ::close(held);
}

TEST(Tls, CarriesALongTalkBothWays) {
  const Certificate certificate;
  const auto tls = certificate.server();
  const LineServer server({}, tls.get());
  const Outcome outcome =
      exchange({"localhost", server.port()}, certificate.client().get(), kLongTalk);
  EXPECT_TRUE(outcome.received == kLongTalk) << outcome.reason;
}

TEST(Tls, AClientChecksTheAuthorityAndTheName) {
  const Certificate certificate;
  const auto tls = certificate.server();
  const LineServer server({}, tls.get());
  const Outcome stranger =
      exchange({"localhost", server.port()}, Certificate().client().get(), "x\n");
  EXPECT_NE(stranger.reason.find("certificate"), std::string::npos) << stranger.reason;
  const Outcome misnamed =
      exchange({"127.0.0.1", server.port()}, certificate.client().get(), "x\n");
  EXPECT_NE(misnamed.reason.find("mismatch"), std::string::npos) << misnamed.reason;
  exchange({"127.0.0.1", server.port()}, nullptr, "plain text\n");
  EXPECT_EQ(server.handled, 0);
}

TEST(Tls, AReloadTakesEffectUnlessItFails) {
  const Certificate certificate;
  const auto tls = certificate.server();
  const LineServer server({}, tls.get());
  certificate.renew();
  const auto client = certificate.client();
  const auto answer = [&] {
    return exchange({"localhost", server.port()}, client.get(), "quit\n").received;
  };
  EXPECT_EQ(answer(), "");
  EXPECT_TRUE(tls->reload());
  EXPECT_EQ(answer(), "quit\n");

  std::filesystem::remove(certificate.path);
  EXPECT_EQ(tls->reload().error().message,
            "cannot use the certificate " + certificate.path + ": No such file or directory");
  EXPECT_EQ(answer(), "quit\n");
}

TEST(Tls, AHandshakeThatNeverEndsIsDropped) {
  const auto tls = Certificate().server();
  const LineServer server({.auth_timeout = 10, .stall_timeout = 10}, tls.get());
  EXPECT_EQ(testing::TestSocket(server.port()).read_to_end(), "");
}

}  // namespace
}  // namespace mayfly::net
