import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.function.BiConsumer;
import org.carrot2.clustering.*;
import org.carrot2.clustering.lingo.LingoClusteringAlgorithm;
import org.carrot2.clustering.stc.STCClusteringAlgorithm;
import org.carrot2.language.LanguageComponents;

/**
 * Clusters with Carrot2's default settings, one request per line, in a long-running JVM.
 *
 * <p>In: algorithm, query, then each document's title and text, separated by tabs.
 * Out: nanoseconds, then each cluster's label and its members' positions, separated by tabs.
 */
public class Carrot2 {
  record Result(int position, String title, String text) implements Document {
    public void visitFields(BiConsumer<String, String> visitor) {
      visitor.accept("title", title);
      visitor.accept("text", text);
    }
  }

  public static void main(String[] arguments) throws IOException {
    var english = LanguageComponents.loader().limitToLanguages("English").load().language("English");
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var out = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    for (String line; (line = in.readLine()) != null; ) {
      var fields = line.split("\t", -1);
      var results = new ArrayList<Result>();
      for (int i = 2; i < fields.length; i += 2) {
        results.add(new Result(results.size(), fields[i], fields[i + 1]));
      }
      var algorithm = createAlgorithm(fields[0], fields[1]);
      long started = System.nanoTime();
      var clusters = algorithm.cluster(results.stream(), english);
      var response = new StringJoiner("\t").add(Long.toString(System.nanoTime() - started));
      for (var cluster : clusters) {
        var members = new StringJoiner(" ");
        cluster.getDocuments().forEach(result -> members.add(Integer.toString(result.position())));
        response.add(String.join(", ", cluster.getLabels())).add(members.toString());
      }
      out.println(response);
    }
  }

  static ClusteringAlgorithm createAlgorithm(String name, String query) {
    if (name.equals("lingo")) {
      var lingo = new LingoClusteringAlgorithm();
      lingo.queryHint.set(query);
      return lingo;
    }
    var stc = new STCClusteringAlgorithm();
    stc.queryHint.set(query);
    return stc;
  }
}
