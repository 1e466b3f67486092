import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * Known call paths: main > left > left_leaf, and main > right > by_key > right_leaf. The argument
 * is the CPU time to use, in seconds. It prints a line once it is running.
 */
public class Paths {
    static long total;

    static int left_leaf(int n) {
        return n * n % 7;
    }

    static int right_leaf(int n) {
        return n * 3 % 5;
    }

    static void left() {
        for (int i = 0; i < 20000; i++) total += left_leaf(i);
    }

    static int by_key(int n) {
        return right_leaf(n) + 1;
    }

    static void right() {
        for (int i = 0; i < 20000; i++) total += by_key(i);
    }

    public static void main(String[] args) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + (long) (1e9 * Double.parseDouble(args[0]));

        System.out.println("running");
        while (threads.getCurrentThreadCpuTime() < end) {
            left();
            right();
        }
    }
}
