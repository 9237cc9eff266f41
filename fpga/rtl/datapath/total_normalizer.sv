// Gives a state's value as sign, exponent and fraction, or as the NaN, infinity or signed zero that
// its flags call for.
//
// Reset:  none.
// Timing: a window a cycle, and its total three enabled cycles later. The layout and the rounding
//         must stay meanwhile.

`default_nettype none

module total_normalizer
  import format_pkg::*;
  import datapath_pkg::*;
(
    input  wire            clk_i,
    input  wire            enable_i,
    input  wire layout_t   layout_i,
    input  wire rounding_e rounding_i,  // decides only the sign of a zero
    input  wire flags_t    flags_i,
    input  wire window_t   window_i,
    output total_t         total_o
);
  typedef struct packed {
    flags_t      flags;
    logic        negative;
    logic [95:0] magnitude;
    logic        sticky;
    exponent_t   top_exponent;
  } absolute_t;

  absolute_t absolute_q, measured_q;
  logic [5:0] zeros_q;

  function automatic total_t normalize();
    flags_t flags = measured_q.flags;
    logic [95:0] shifted = measured_q.magnitude << zeros_q;
    logic nan = flags.nan || flags.plus_infinity && flags.minus_infinity;
    logic infinite = flags.plus_infinity || flags.minus_infinity;
    // Any other total has its leading one among the top 33 bits.
    logic zero = !shifted[95];
    logic negative_zero = flags.not_plus_zero && (!flags.not_minus_zero || rounding_i == Down);
    logic negative = infinite ? flags.minus_infinity : zero ? negative_zero : measured_q.negative;

    return '{
        sort: '{nan: nan, infinite: !nan && infinite, zero: !nan && !infinite && zero},
        negative: !nan && negative,
        exponent: measured_q.top_exponent - 13'(zeros_q),
        fraction: shifted[94:42],
        sticky: shifted[41:0] != 0 || measured_q.sticky
    };
  endfunction

  always_ff @(posedge clk_i) begin
    if (enable_i) begin
      automatic logic negative = window_i.digits[95];

      absolute_q <= '{
          flags: flags_i,
          negative: negative,
          // The one that a negation adds stops below the window if any bit there is set.
          magnitude: (window_i.digits ^ {96{negative}}) + 96'(negative && !window_i.sticky),
          sticky: window_i.sticky,
          top_exponent: term_quantum(layout_i) + {window_i.top, 5'd31}
      };

      measured_q <= absolute_q;
      zeros_q <= 6'd32;
      for (int zeros = 31; zeros >= 0; zeros--) begin
        if (absolute_q.magnitude[95-zeros]) zeros_q <= 6'(zeros);
      end

      total_o <= normalize();
    end
  end
endmodule

`default_nettype wire
