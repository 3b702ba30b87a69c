import java.net.URL;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Requests each URL with HttpURLConnection, and prints the roots that Java has loaded. It runs on Java 8. */
public class Probe {
  interface Client {
    void get(String url) throws Exception;
  }

  static void run(String[] urls, Client client) throws Exception {
    for (String url : urls) {
      try {
        client.get(url);
      } catch (Exception error) {
        System.err.println("failed: " + url + " " + error);
      }
    }
    TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init((KeyStore) null);
    for (X509Certificate root : ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers()) {
      System.out.println("root: " + root.getSubjectX500Principal());
    }
  }

  public static void main(String[] urls) throws Exception {
    run(urls, url -> new URL(url).openStream().close());
  }
}
