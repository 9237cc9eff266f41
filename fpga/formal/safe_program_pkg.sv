// What makes a program safe. One proof shows that the checker accepts nothing else, and another that
// the sequencer forms no address out of range for such a program.
//
// A program is safe if every instruction is safe in its nest, where the first nest is zero, each
// other is the one after the instruction before, and the one after the last is zero again.

package safe_program_pkg;
  import lanes_pkg::*;

  // The repeats around an instruction. Each level has the largest values of the index registers.
  typedef struct packed {
    logic [1:0]              depth;
    indices_t [MaxDepth-1:0] reach;  // innermost first, and zero from `depth` on
  } nest_t;

  // No sum of these overflows.
  typedef logic [32:0] wide_t;

  // An instruction's spans are its count less one, times each of its steps. They are passed in,
  // since a solver cannot tell that two multipliers agree.
  typedef logic [2:0][15:0] steps_t;
  typedef logic [2:0][31:0] spans_t;

  function automatic steps_t steps_of(instruction_t it);
    return it.code == Repeat ? {it.stride_a, it.b, it.a} : {16'd0, it.stride_b, it.stride_a};
  endfunction

  function automatic wide_t largest(nest_t nest, reference_t reference);
    address_t added = reference.index == 0 ? '0 : nest.reach[0][reference.index-1];
    return wide_t'(reference.address) + wide_t'(added);
  endfunction

  function automatic nest_t outside(nest_t nest);
    return '{depth: nest.depth - 1'b1, reach: nest.reach >> $bits(indices_t)};
  endfunction

  function automatic nest_t after(nest_t nest, instruction_t it, spans_t spans);
    indices_t inner;
    for (int r = 0; r < 3; r++) inner[r] = nest.reach[0][r] + address_t'(spans[r]);
    case (it.code)
      Repeat:  return '{depth: nest.depth + 1'b1, reach: {nest.reach[MaxDepth-2:0], inner}};
      End:     return outside(nest);
      default: return nest;
    endcase
  endfunction

  function automatic logic is_tidy(nest_t nest);
    return nest.reach >> $bits(indices_t) * nest.depth == 0;
  endfunction

  function automatic logic is_safe(nest_t nest, instruction_t it, spans_t spans, queued_t inputs, int lanes);
    wide_t memory = wide_t'(MemoryWords), a = largest(nest, it.a), b = largest(nest, it.b);
    logic to_fits = !it.to.shared ? largest(nest, it.to) < memory :
        it.to.index == 0 && it.to.address != 0 && it.to.address <= address_t'(lanes);
    logic indices_fit = 1'b1;
    for (int r = 0; r < 3; r++) begin
      indices_fit &= wide_t'(nest.reach[0][r]) + wide_t'(spans[r]) < 2 ** $bits(address_t);
    end
    case (it.code)
      Add, Subtract:
      return it.to != 0 && a + wide_t'(spans[0]) < memory &&
          b + wide_t'(spans[1]) < (it.b.shared ? wide_t'(inputs) : memory);
      RoundOnly:  return to_fits;
      RoundTotal: return to_fits && a < wide_t'(Totals);
      Divide:     return to_fits && a < memory && b < memory && {it.stride_a, it.stride_b} == 0;
      Root:       return to_fits && a < memory && {it.stride_a, it.stride_b} == 0;
      Repeat:     return it.to != 0 && nest.depth != 2'(MaxDepth) && indices_fit;
      End:        return nest.depth != 0;
      default:    return 1'b0;
    endcase
  endfunction

endpackage
