# Builds $(OUT)/libcuda.so, which a program takes for the driver if LD_LIBRARY_PATH names $(OUT).

KERNELS := ../../host/cuda/kernels
MODULES := $(basename $(notdir $(wildcard $(KERNELS)/*.cu)))
HEADERS := $(wildcard $(KERNELS)/*.cuh) hardware.cuh threads.hpp
# The kernels reinterpret memory, and count on no product being fused with a sum.
CXXFLAGS := -std=c++20 -O2 -fPIC -fno-semantic-interposition -fno-strict-aliasing -fwrapv -ffp-contract=off -I.

$(OUT)/libcuda.so: $(patsubst %,$(OUT)/%.o,driver threads $(MODULES))
	$(CXX) -shared -o $@ $^ -lboost_context

$(OUT)/%.o: %.cpp threads.hpp
	$(CXX) $(CXXFLAGS) -Wall -Werror -c -o $@ $<

# The PTX has the names of a module's kernels.
$(OUT)/%.o: $(KERNELS)/%.cu $(KERNELS)/ptx/%.ptx $(HEADERS)
	{ echo '#include "$<"'; sed -n 's/^.visible .entry \(.*\)(/static bool has_\1 = enrol("\1", \1);/p' $(word 2,$^); } | \
	    $(CXX) $(CXXFLAGS) -c -o $@ -x c++ -
