// Known call paths: Main > left > left_leaf, and Main > right > by_key > right_leaf.
// The argument is the CPU time to use, in seconds.
using System;
using System.Globalization;
using System.Runtime.CompilerServices;

static class Paths
{
    static long total;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int left_leaf(int n) => n * n % 7;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int right_leaf(int n) => n * 3 % 5;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void left()
    {
        for (int i = 0; i < 200000; i++) total += left_leaf(i);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int by_key(int n) => right_leaf(n) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void right()
    {
        for (int i = 0; i < 200000; i++) total += by_key(i);
    }

    static void Main(string[] args)
    {
        double seconds = double.Parse(args[0], CultureInfo.InvariantCulture);
        TimeSpan end = Environment.CpuUsage.TotalTime + TimeSpan.FromSeconds(seconds);

        while (Environment.CpuUsage.TotalTime < end)
        {
            left();
            right();
        }
    }
}
