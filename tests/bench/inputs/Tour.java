// Work for HotSpot's interpreter and compilers, its collector, its threads and its intrinsics, and
// faults that it turns into exceptions. Run from source, it also runs javac.
import java.math.BigInteger;
import java.security.MessageDigest;
import java.util.*;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.zip.CRC32;

public class Tour {
    static int length(String text) {
        try {
            return text.length();
        } catch (NullPointerException none) {
            return -1;
        }
    }

    static int dive(int depth) {
        return dive(depth + 1) + 1;
    }

    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        List<String> words = new ArrayList<>();
        for (int i = 0; i < 100_000; i++)
            words.add(Long.toString(random.nextLong() >>> 30, 36));
        Collections.sort(words);
        Map<Character, Integer> counts = new ConcurrentHashMap<>();
        words.parallelStream().forEach(word -> counts.merge(word.charAt(1), 1, Integer::sum));
        System.out.println(words.get(777) + " " + new TreeMap<>(counts));

        long lengths = 0;
        for (int i = 0; i < 2_000_000; i++)
            lengths += length(i % 500_000 == 499_999 ? null : words.get(i % words.size()));
        System.out.println(lengths + " " + IntStream.range(1, 2_000_000).mapToDouble(Math::sqrt).sum());
        try {
            dive(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflowed");
        }

        byte[] text = String.join("\n", words).getBytes();
        CRC32 crc = new CRC32();
        crc.update(text);
        System.gc();
        BigInteger digest = new BigInteger(1, MessageDigest.getInstance("SHA-256").digest(text));
        System.out.println(crc.getValue() + " " + digest.modPow(digest, digest.nextProbablePrime()));
    }
}
