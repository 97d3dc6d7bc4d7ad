; RUN: opt -S %s | FileCheck %s

declare i32 @printf(ptr, ...)
declare fastcc zeroext i8 @quick(i8 signext)

; Only a variadic callee's whole type is printed.
; CHECK-LABEL: @caller(
; CHECK-NEXT:    call i32 (ptr, ...) @printf(ptr nonnull %format, double 1.000000e+00)
; CHECK-NEXT:    [[BYTE:%.*]] = tail call fastcc zeroext i8 @quick(i8 signext 1) #[[COLD:[0-9]+]]
; CHECK-NEXT:    call void %callback(i8 [[BYTE]]) [ "deopt"(i32 1, ptr %format), "empty"() ]
; CHECK-NEXT:    call i32 asm sideeffect "mov $0, 1", "=r"()
; CHECK:       attributes #[[COLD]] = { cold }
define void @caller(ptr %format, ptr %callback) {
  %count = call i32 (ptr, ...) @printf(ptr nonnull %format, double 1.0)
  %byte = tail call fastcc zeroext i8 (i8) @quick(i8 signext 1) cold
  call void %callback(i8 %byte) ["deopt"(i32 1, ptr %format), "empty"()]
  %one = call i32 asm sideeffect "mov $0, 1", "=r"()
  ret void
}
