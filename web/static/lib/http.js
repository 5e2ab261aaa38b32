// Requests to the server, with the token that this tab was given.

import { encodeUrl } from "./address.js";

const TOKEN = "credstream-token";

export const setToken = (token) => sessionStorage.setItem(TOKEN, token);
export const apiUrl = (path, query) => `api/${encodeUrl(path, query)}`;

/** A failure from before the present token was typed says nothing about that token. */
export const isTokenRefused = ({ token }) => token != null && token === sessionStorage.getItem(TOKEN);

class Failure extends Error {
  /** Without a `status`, the server did not answer at all. `token` is the one that was sent. */
  constructor(message, status, token) {
    super(message);
    this.status = status;
    this.token = token;
    this.isTransient = !(status < 500);
  }
}

/** Returns the response's body, read as "json" or "blob". It throws nothing but a `Failure`. */
export async function request(url, { method, body, read = "json", seconds = 30 } = {}) {
  const token = sessionStorage.getItem(TOKEN);
  let response;
  try {
    response = await fetch(url, {
      method,
      keepalive: method != null, // A write goes through even if the reader leaves the page.
      body: JSON.stringify(body),
      headers: {
        ...(body && { "Content-Type": "application/json" }),
        ...(token != null && { Authorization: `Bearer ${token}` }),
      },
      signal: AbortSignal.timeout(1000 * seconds),
    });
    if (response.ok) return await response[read]();
  } catch {
    throw new Failure("The server does not answer.");
  }
  const { detail } = await response.json().catch(() => ({}));
  const general = response.status < 500 ? "This address is not valid." : "The server could not answer.";
  throw new Failure(typeof detail === "string" ? detail : general, response.status, token);
}
