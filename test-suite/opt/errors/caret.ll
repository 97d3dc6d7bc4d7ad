; An error names the file, the line and the column, and points at the place.
; RUN: not opt -S %s 2>&1 | FileCheck %s --strict-whitespace -DFILE=%s
; RUN: not opt -S < %s 2>&1 | FileCheck %s --strict-whitespace '-DFILE=<stdin>'

define i32 @f(i32 %x) {
; CHECK:      opt: [[FILE]]:[[#@LINE+3]]:19: error: expected ','
; CHECK-NEXT: {{^}}  %y = add i32 %x 1
; CHECK-NEXT: {{^}}                  ^{{$}}
  %y = add i32 %x 1
  ret i32 %y
}
