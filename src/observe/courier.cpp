#include "observe/courier.h"

#include <curl/curl.h>
#include <fmt/core.h>

#include <map>

namespace mayfly::observe {

class Courier::Transfer {
 public:
  explicit Transfer(const Parcel& parcel) {
    for (const std::string& header : parcel.headers) {
      headers_ = curl_slist_append(headers_, header.c_str());
    }
    set(CURLOPT_HTTPHEADER, headers_);
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // a name lookup that hangs is left behind, not waited for
    set(CURLOPT_FORBID_REUSE, 1L);
    set(CURLOPT_TIMEOUT_MS, static_cast<long>(kTimeout));
    set(
        CURLOPT_WRITEFUNCTION,
        +[](char*, std::size_t size, std::size_t count, void*) { return size * count; });
    parcel.mail ? prepare_email(parcel, *parcel.mail) : prepare_webhook(parcel);
  }
  Transfer(const Transfer&) = delete;
  ~Transfer() {
    curl_easy_cleanup(easy_);
    curl_mime_free(mime_);
    curl_slist_free_all(headers_);
    curl_slist_free_all(recipients_);
  }

  CURL* handle() const { return easy_; }
  std::promise<Expected<>>& promise() { return promise_; }

  // The message never holds the address, which may be a secret.
  Expected<> outcome(CURLcode result) const {
    long code = 0;
    curl_easy_getinfo(easy_, CURLINFO_RESPONSE_CODE, &code);
    if (result == CURLE_OK && code / 100 == 2) return {};
    std::string message = result == CURLE_OK ? "Not accepted" : curl_easy_strerror(result);
    if (code >= 300) message += fmt::format(" (the receiver answered {})", code);
    return failure(Status::InternalError, std::move(message));
  }

 private:
  void set(CURLoption option, auto value) { curl_easy_setopt(easy_, option, value); }

  void prepare_webhook(const Parcel& parcel) {
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_URL, parcel.address.c_str());
    set(CURLOPT_USERAGENT, "Mayfly");
    set(CURLOPT_COPYPOSTFIELDS, parcel.body.c_str());
  }

  void prepare_email(const Parcel& parcel, const MailServer& server) {
    const std::string url =
        fmt::format("{}://{}:{}", server.security == Security::Tls ? "smtps" : "smtp", server.host,
                    server.port);
    set(CURLOPT_URL, url.c_str());
    if (server.security != Security::None) set(CURLOPT_USE_SSL, long{CURLUSESSL_ALL});
    if (!server.authority.empty()) {
      curl_blob pem{const_cast<char*>(server.authority.data()), server.authority.size(),
                    CURL_BLOB_COPY};
      set(CURLOPT_CAINFO_BLOB, &pem);
      set(CURLOPT_CAPATH, nullptr);
    }
    if (!server.username.empty()) {
      set(CURLOPT_USERNAME, server.username.c_str());
      set(CURLOPT_PASSWORD, server.password.value_or("").c_str());
    }
    set(CURLOPT_MAIL_FROM, server.from.c_str());
    recipients_ = curl_slist_append(nullptr, parcel.address.c_str());
    set(CURLOPT_MAIL_RCPT, recipients_);

    mime_ = curl_mime_init(easy_);
    curl_mimepart* part = curl_mime_addpart(mime_);
    curl_mime_data(part, parcel.body.data(), parcel.body.size());
    curl_mime_type(part, "text/plain; charset=utf-8");
    curl_mime_encoder(part, "quoted-printable");
    set(CURLOPT_MIMEPOST, mime_);
  }

  CURL* easy_ = curl_easy_init();
  curl_mime* mime_ = nullptr;
  curl_slist* headers_ = nullptr;
  curl_slist* recipients_ = nullptr;
  std::promise<Expected<>> promise_;
};

Courier::Courier() { curl_global_init(CURL_GLOBAL_DEFAULT); }

Courier::~Courier() {
  if (multi_ != nullptr) {
    thread_.request_stop();
    curl_multi_wakeup(multi_);
    thread_.join();
    waiting_.clear();
    curl_multi_cleanup(multi_);
  }
  curl_global_cleanup();
}

std::future<Expected<>> Courier::send(const Parcel& parcel) {
  auto transfer = std::make_unique<Transfer>(parcel);
  auto outcome = transfer->promise().get_future();

  const std::lock_guard lock(mutex_);
  if (under_way_ == kMostUnderWay) {
    transfer->promise().set_value(failure(Status::InternalError, "Too many sends are under way"));
    return outcome;
  }
  if (multi_ == nullptr) {
    multi_ = curl_multi_init();
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }
  ++under_way_;
  waiting_.push_back(std::move(transfer));
  curl_multi_wakeup(multi_);
  return outcome;
}

void Courier::run(const std::stop_token& stop) {
  std::map<CURL*, std::unique_ptr<Transfer>> running;
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    auto arrived = std::exchange(waiting_, {});
    lock.unlock();
    for (auto& transfer : arrived) {
      curl_multi_add_handle(multi_, transfer->handle());
      running[transfer->handle()].swap(transfer);
    }

    int count = 0;
    curl_multi_perform(multi_, &count);
    while (const CURLMsg* message = curl_multi_info_read(multi_, &count)) {
      const std::unique_ptr<Transfer> done =
          std::move(running.extract(message->easy_handle).mapped());
      Expected<> outcome = done->outcome(message->data.result);
      curl_multi_remove_handle(multi_, done->handle());
      const std::lock_guard counting(mutex_);
      --under_way_;
      done->promise().set_value(std::move(outcome));
    }
    curl_multi_poll(multi_, nullptr, 0, static_cast<int>(kHour), nullptr);
  }
  for (const auto& [handle, transfer] : running) curl_multi_remove_handle(multi_, handle);
}

}  // namespace mayfly::observe
