; RUN: echo '@g = global float 0.1' | not opt 2>&1 | FileCheck %s --check-prefix=INEXACT
; RUN: echo '@g = global float 1' | not opt 2>&1 | FileCheck %s --check-prefix=INTEGER
; RUN: echo '@g = global i8 null' | not opt 2>&1 | FileCheck %s --check-prefix=NULL
; RUN: echo '@g = global [2 x i8] [i8 1]' | not opt 2>&1 | FileCheck %s --check-prefix=SHORT
; RUN: echo '@g = global { i8 } { i9 1 }' | not opt 2>&1 | FileCheck %s --check-prefix=FIELD
; RUN: echo '@g = global [2 x i8] c"abc"' | not opt 2>&1 | FileCheck %s --check-prefix=STRING
; RUN: echo '@g = global [2 x i8] c"ab' | not opt 2>&1 | FileCheck %s --check-prefix=OPEN

; INEXACT: :1:19: error: floating point constant invalid for type
; INTEGER: :1:19: error: integer constant must have integer type
; NULL:    :1:16: error: null must be a pointer type
; SHORT:   :1:22: error: 1 elements do not make a '[2 x i8]'
; FIELD:   :1:22: error: element 0 of '{ i8 }' cannot have type 'i9'
; STRING:  :1:22: error: constant expression type mismatch: got type '[3 x i8]' but expected '[2 x i8]'
; OPEN:    :1:23: error: end of file in string constant
