namespace shapes {
template <typename T, int N> struct Grid {
	__attribute__((noinline)) T
	operator()(volatile T limit) const
	{
		T sum = 0;

		for (T i = 0; i < limit; i++)
			sum ^= i * N;
		return sum;
	}
};
}

int
main()
{
	volatile int sum = shapes::Grid<int, 3>()(40000000);

	return sum == -1;
}
