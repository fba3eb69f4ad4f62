import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { tempDir } from "./server.mjs";

/** A self-signed certificate for 127.0.0.1. `flags` and `ca` are options of a Server. */
export function makeCertificate(folder = tempDir()) {
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
  const names = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"];
  execFileSync("openssl", [...request.split(" "), ...names, "-out", cert, "-keyout", key], {
    stdio: "pipe",
  });
  return { cert, key, flags: ["--tls-cert", cert, "--tls-key", key], ca: readFileSync(cert) };
}
