// Little to read and much to compile.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

std::vector<std::string>
repeated_matches(const std::string &text, const std::string &pattern)
{
	const std::regex expression(pattern);
	std::map<std::string, int> counts;
	std::vector<std::string> repeated;

	for (std::sregex_iterator at(text.begin(), text.end(), expression), end;
	     at != end; ++at)
		if (++counts[at->str()] == 2)
			repeated.push_back(at->str());
	std::sort(repeated.begin(), repeated.end());
	return repeated;
}
