import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;

/** The same as Probe, with the HttpClient of Java 11 and later. */
public class HttpClientProbe {
  public static void main(String[] urls) throws Exception {
    HttpClient client = HttpClient.newHttpClient();
    Probe.run(urls, url -> client.send(HttpRequest.newBuilder(URI.create(url)).build(), BodyHandlers.discarding()));
    // The client's thread would otherwise delay the exit.
    Runtime.getRuntime().halt(0);
  }
}
